"""The layout of the flame graph, the stack chart and the marker chart."""
