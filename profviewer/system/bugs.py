"""Tells a fault of our own from a fault of the input."""

BUGS = (AssertionError, AttributeError, NameError, TypeError)
"""Only wrong code raises these, since readers check the shape of their input before they use it.

A handler that must catch everything from a library lets them pass, so that no file is blamed.
"""
