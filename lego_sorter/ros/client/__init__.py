"""Call a running cell, as the commands do."""
