"""Picking out of a lib what a profile's addresses need."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

from profviewer.errors import ProfileError
from profviewer.symbols.base import Code, SymbolSource
from profviewer.symbols.disassembly.instruction import Instruction
from profviewer.symbols.providers.extract import Extract
from profviewer.symbols.providers.facts import BuildFacts
from profviewer.symbols.ranges import row_covering
from profviewer.system.progress import Progress

_MAX_SYMBOL_BYTES = 16 << 20
_HOT_ADDRESSES = 256
_COMPARED_BYTES = 512 << 10


class Gathering:
    """One lib's extract for many runs. Each function is gathered once, and `budget` is for all."""

    def __init__(self, budget: float) -> None:
        self._budget = budget
        self._pieces: list[Extract] = []
        self._functions: list[tuple[int, int]] = []  # the start and size of those with code

    def add(self, source: SymbolSource, addresses: Sequence[int], progress: Progress) -> None:
        if self._budget <= 0:
            # Each run of a large program meets hundreds of new functions, with a sample each.
            addresses = addresses[:_HOT_ADDRESSES]
        new = [at for at in addresses if not row_covering(self._functions, at)]
        if (piece := gather(source, new, progress, self._budget)).spans:
            added = [(start, len(code.data)) for start, code in piece.codes.items()]
            self._budget -= sum(size for _, size in added)
            self._functions = sorted(self._functions + added)
            self._pieces.append(piece)

    def add_whole(
        self, source: SymbolSource, starts: Sequence[int], names: Sequence[str], progress: Progress
    ) -> None:
        """Add the functions that start here, on a budget of their own, and what has these names."""
        # The data of an annotated function includes its own start.
        done = {at for piece in self._pieces for at in piece.codes if at in piece.facts.data}
        piece = gather(source, [at for at in starts if at not in done], progress, _COMPARED_BYTES)
        named = {name: found for name in names if (found := source.named(name)) is not None}
        piece.facts.named.update(named)
        self._pieces.append(piece)

    def extract(self) -> Extract | None:
        pieces = self._pieces
        # Two by two, since joining takes time by size.
        while len(pieces) > 1:
            pairs = (pieces[at : at + 2] for at in range(0, len(pieces), 2))
            pieces = [functools.reduce(Extract.joined, pair) for pair in pairs]
        return next(iter(pieces), None)


def gather(
    source: SymbolSource, addresses: Sequence[int], progress: Progress, budget: float = math.inf
) -> Extract:
    """Extract these addresses, and the code, lines, callees and data of the functions they hit.

    Addresses come hottest first. All but the code take time, so they are gathered only for
    the first `budget` bytes of code.
    """
    lookups = source.lookup(addresses)
    lengths = {at: 1 for at, lookup in zip(addresses, lookups, strict=True) if lookup}
    codes: dict[int, Code] = {}
    referred: set[int] = set()
    for symbol in dict.fromkeys(lookup.symbol for lookup in lookups if lookup):
        progress.check()
        size = symbol.size or 0
        if 0 < size <= _MAX_SYMBOL_BYTES and (code := source.code(symbol.address, size)):
            codes[symbol.address] = code
            if budget > 0:
                budget -= size
                referred.add(symbol.address)
                for instruction in _instructions(code, symbol.address):
                    lengths[instruction.address] = instruction.size
                    if target := instruction.destination:
                        lengths.setdefault(target, 1)
                        if not 0 <= target - symbol.address < size:
                            referred.add(target)
                    if instruction.refers_to is not None:
                        referred.add(instruction.refers_to)
    ordered, wanted = sorted(lengths), sorted(referred)
    found = zip(ordered, source.lookup(ordered), strict=True)
    data = {at: datum for at, datum in zip(wanted, source.data(wanted), strict=True) if datum}
    spans = [(at, lengths[at], lookup) for at, lookup in found if lookup]
    producers = {at: producer for at in codes if (producer := source.producer(at))}
    return Extract.layered(spans, codes, BuildFacts(data, producers))


def _instructions(code: Code, start: int) -> list[Instruction]:
    from profviewer.symbols.disassembly.decode import decode

    try:
        return decode(code, start)
    except ProfileError:
        return []  # an architecture that cannot be disassembled has no assembly to annotate
