"""A comparison in one file, a `.pvcmp`. docs/experiments.md describes the format."""
