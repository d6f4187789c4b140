"""The marker chart, marker table and network waterfall."""
