"""Picking out of a lib what a profile's addresses need."""

from __future__ import annotations

import math
from collections.abc import Sequence

from profviewer.errors import ProfileError
from profviewer.symbols.base import Code, SymbolSource
from profviewer.symbols.binary.slots import slot_of
from profviewer.symbols.providers.extract import Extract
from profviewer.system.progress import Progress

_MAX_SYMBOL_BYTES = 16 << 20


def gather(
    source: SymbolSource, addresses: Sequence[int], progress: Progress, budget: float = math.inf
) -> Extract:
    """Extract these addresses, and the code, lines and call targets of the functions they hit.

    Addresses come hottest first. Lines and call targets take time, so they are gathered only for
    the first `budget` bytes of code.
    """
    lookups = source.lookup(addresses)
    lengths = {at: 1 for at, lookup in zip(addresses, lookups, strict=True) if lookup}
    codes: dict[int, Code] = {}
    for symbol in dict.fromkeys(lookup.symbol for lookup in lookups if lookup):
        progress.check()
        size = symbol.size or 0
        if 0 < size <= _MAX_SYMBOL_BYTES and (code := source.code(symbol.address, size)):
            codes[symbol.address] = code
            if budget > 0:
                budget -= size
                for address, length in _instructions_and_targets(code, symbol.address):
                    lengths[address] = max(length, lengths.get(address, 0))
    ordered = sorted(lengths)
    found = zip(ordered, source.lookup(ordered), strict=True)
    return Extract.layered([(at, lengths[at], lookup) for at, lookup in found if lookup], codes)


def _instructions_and_targets(code: Code, start: int) -> list[tuple[int, int]]:
    from profviewer.symbols.disassembly.decode import Flow, decode

    try:
        instructions = decode(code, start)
    except ProfileError:
        return []  # an architecture that cannot be disassembled has no assembly to annotate
    leaving = (i for i in instructions if i.flow is not Flow.NEXT)
    targets = (i.target or slot_of(i.operands, i.address + i.size) for i in leaving)
    return [(i.address, i.size) for i in instructions] + [(at, 1) for at in targets if at]
