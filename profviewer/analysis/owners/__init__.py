"""Whose code each function is: the user's, a library's, a runtime's or the kernel's."""
