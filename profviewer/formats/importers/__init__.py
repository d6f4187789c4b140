"""Readers for every format but the processed one. `registry` picks one by content."""
