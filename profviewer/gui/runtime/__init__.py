"""Keeping the GUI thread free: background jobs, pacing and garbage collection."""
