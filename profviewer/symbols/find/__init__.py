"""Finding a lib's files, and checking that they are the build that was recorded."""
