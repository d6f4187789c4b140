"""The view state of a profile, and its history."""
