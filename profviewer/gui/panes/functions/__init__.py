"""The function list with callers and callees, and the sidebar."""
