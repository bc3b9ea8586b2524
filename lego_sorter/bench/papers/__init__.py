"""`lego-sorter bench papers`: the figures of both papers beside ours."""
