"""The files of Valgrind's callgrind and cachegrind, and of tools that write their format."""
