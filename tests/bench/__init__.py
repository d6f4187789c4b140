"""Benchmarks beside the Firefox Profiler. Run by hand: python -m tests.bench --help."""
