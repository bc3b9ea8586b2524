"""`lego-sorter bench clustering`: the speed and memory of the two estimators."""
