"""A function's source and assembly in both builds, aligned by content."""
