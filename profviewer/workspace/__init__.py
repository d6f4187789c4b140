"""An open profile: its file, symbols and cached results."""
