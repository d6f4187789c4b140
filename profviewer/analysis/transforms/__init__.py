"""Transforms: each turns stack rows into new stack rows."""
