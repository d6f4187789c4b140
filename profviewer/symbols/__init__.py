"""Names, lines, machine code and source text for the addresses in a profile."""
