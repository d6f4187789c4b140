"""Our DWARF reader: for split units, dwz files, a few addresses in a large file, and Windows."""
