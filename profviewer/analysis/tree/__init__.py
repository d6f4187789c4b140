"""Call nodes and their weights: top-down, inverted, and per function, line or library."""
