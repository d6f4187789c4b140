"""Making a double-click on a profile open the program, on each operating system."""
