"""A DWARF reader for what symbolic cannot read: split units, dwz files, and all on Windows."""
