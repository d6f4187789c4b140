"""What Firefox writes before any processing, and the shapes that came before it."""
