"""Calls through the global offset table, which is how Rust and `-fno-plt` code calls functions."""

from __future__ import annotations

import re

_RIP_RELATIVE = re.compile(r"\[rip ([+-]) (\w+)\]$|\*(-?)(\w+)\(%rip\)$")


def slot_of(operands: str, next_address: int) -> int | None:
    """Return the address that an x86-64 call or jump reads its target from, in either syntax.

    Looking it up gives the symbol of the function in that slot, or `name@got` for another lib's.
    """
    match = _RIP_RELATIVE.search(operands)
    if match is None:
        return None
    return next_address + int((match[1] or match[3]) + (match[2] or match[4]), 0)
