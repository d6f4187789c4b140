"""Binaries and debug files: their ids, symbol tables and machine code."""
