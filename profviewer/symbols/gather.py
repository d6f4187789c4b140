"""Picking out of a lib what a profile's addresses need."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Sequence

from profviewer.errors import ProfileError
from profviewer.progress import Progress
from profviewer.symbols.base import Code, Lookup, Symbol, SymbolSource
from profviewer.symbols.extract import Extract

_MAX_SYMBOL_BYTES = 16 << 20


def gather(
    source: SymbolSource,
    addresses: Sequence[int],
    progress: Progress,
    *,
    known: Extract | None = None,
    code_budget: float = float("inf"),
) -> Extract:
    """Extract these addresses, and the code, lines and call targets of the functions they hit.

    Addresses come hottest first, and functions are taken in that order while the budget lasts.
    What is `known` is carried over.
    """
    known = known or Extract()
    lookups = source.lookup(addresses)
    lengths = {at: 1 for at, lookup in zip(addresses, lookups, strict=True) if lookup}
    codes: dict[int, Code] = {}
    for symbol in Counter(lookup.symbol for lookup in lookups if lookup):
        progress.check()
        if code_budget > 0 and (code := _code_of(source, symbol, known)) is not None:
            code_budget -= len(code.data)
            codes[symbol.address] = code
            for address, length in _instructions_and_targets(code, symbol.address):
                lengths[address] = max(length, lengths.get(address, 0))

    ordered = sorted(lengths)
    spans: dict[int, tuple[int, Lookup]] = dict(known.spans)
    end = 0
    for address, lookup in zip(ordered, source.lookup(ordered), strict=True):
        # A caller's address lies inside an instruction; the rest of that follows it.
        end = max(end, address + lengths[address])
        if lookup is not None and known.covers(address) != lookup:
            spans[address] = end - address, lookup
        elif lookup is not None and address in spans:
            spans[address] = max(end - address, spans[address][0]), lookup
        elif lookup is not None and known.covers(end - 1) != lookup:
            spans[address] = end - address, lookup
    return dataclasses.replace(known, spans=spans, codes=known.codes | codes)


def _code_of(source: SymbolSource, symbol: Symbol, known: Extract) -> Code | None:
    if symbol.address in known.codes or not 0 < (symbol.size or 0) <= _MAX_SYMBOL_BYTES:
        return None
    return source.code(symbol.address, symbol.size or 0)


def _instructions_and_targets(code: Code, start: int) -> list[tuple[int, int]]:
    from profviewer.symbols.disassembly.decode import decode

    try:
        instructions = decode(code, start)
    except ProfileError:
        return []  # an architecture that cannot be disassembled has no assembly to annotate
    targets = [(i.target, 1) for i in instructions if i.target and 0 < i.target < 2**62]
    return [(i.address, i.size) for i in instructions] + targets
