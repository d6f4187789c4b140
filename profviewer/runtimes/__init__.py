"""What is known of each runtime that generates code: one module each, listed in `registry`."""
