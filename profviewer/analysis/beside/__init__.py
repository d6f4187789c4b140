"""The other recorded metrics and their ratios, beside the one that a view is weighted by."""
