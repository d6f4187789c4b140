"""Source and assembly listings with their weights."""
