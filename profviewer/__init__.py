"""A viewer for CPU profiles."""

__version__ = "0.1.0"
