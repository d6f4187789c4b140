"""Machine code as instructions, loops and hints."""
