"""The parts that panes and pages are made of, and their look."""
