"""The flame graph, the stack chart, and the viewport that box charts share."""
