"""Finding the text of source files, and telling whether it is the text that was built."""
