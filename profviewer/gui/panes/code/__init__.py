"""The source and assembly pane, and the widgets that it is made of."""
