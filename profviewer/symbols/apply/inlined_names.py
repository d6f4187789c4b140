"""Gives an inlined function the full name of its out-of-line copy.

Debug information often names an inlined function by its last part alone: always with line tables
only, and for C++ functions with internal linkage. Its symbol has the full name.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from profviewer.symbols.base import Lookup, SourceFrame, Symbol, SymbolSource
from profviewer.symbols.demangle import bare_name

_PROBES = 256  # addresses looked up in an out-of-line copy, to learn its range of lines


def with_full_names(lookups: Sequence[Lookup | None], source: SymbolSource) -> list[Lookup | None]:
    """A short name can stand for several functions of one file, so the line decides."""
    hosts = [(item.symbol, item.frames[-1]) for item in lookups if item and item.frames]
    scoped = {name for name in {host.function for _, host in hosts} if bare_name(name) != name}
    outer = {(symbol, *host[:2]) for symbol, host in hosts if host.function in scoped}
    out_of_line: dict[tuple[str, str | None], list[Symbol]] = defaultdict(list)
    for symbol, name, file in outer:
        out_of_line[bare_name(name), file].append(symbol)
    spans: dict[Symbol, tuple[str, range]] = {}
    renamed: dict[SourceFrame, SourceFrame] = {}
    for frame in (
        {frame for item in lookups if item for frame in item.frames[:-1]} if out_of_line else ()
    ):
        stem, bracket, arguments = frame.function.partition("<")
        names = set()
        for symbol in out_of_line.get((stem, frame.file), ()):
            if symbol not in spans:
                spans[symbol] = _own_lines(symbol, frame.file, source)
            name, lines = spans[symbol]
            # A C++ symbol spells its template arguments, which must then be the same.
            if frame.line in lines and (
                f"{stem}<" not in name or stem + bracket + arguments in name
            ):
                names.add(name)
        if len(names) == 1:
            renamed[frame] = frame._replace(function=names.pop())
    if not renamed:
        return list(lookups)
    return [
        item._replace(frames=tuple(renamed.get(frame, frame) for frame in item.frames))
        if item and item.frames
        else item
        for item in lookups
    ]


def _own_lines(symbol: Symbol, file: str | None, source: SymbolSource) -> tuple[str, range]:
    size = symbol.size or 1
    probes = range(symbol.address, symbol.address + size, size // _PROBES + 1)
    frames = [item.frames[-1] for item in source.lookup(probes) if item and item.frames]
    lines = [frame.line for frame in frames if frame.file == file and frame.line]
    return (frames[0].function, range(min(lines), max(lines) + 1)) if lines else ("", range(0))
