"""Each parser that we wrote, by name."""

from tests.fuzz import profiles, symbol_files

TARGETS = profiles.TARGETS | symbol_files.TARGETS
