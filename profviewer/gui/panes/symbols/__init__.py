"""The Symbols panel: where each lib's symbols came from, and where else to look."""
