"""The views of a profile, one folder each."""
