"""Reads `perf.data`, the file that `perf record` writes."""
