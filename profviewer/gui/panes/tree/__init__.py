"""The call tree: its rows, their model, and the view that paints them."""
