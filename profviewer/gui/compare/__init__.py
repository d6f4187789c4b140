"""The tab that compares two builds, made of the single-profile widgets."""
