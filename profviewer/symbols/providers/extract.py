"""The part of a lib that one profile needs, as JSON: what packed profiles and the cache hold.

Version 1 has `texts`, and lists of rows that refer to them by number:
  symbols  [address, size, name]
  frames   [function, file, line]
  places   [frame, column, line and column of its function], for the frames of scripts; optional
  results  [symbol, note, frame...], innermost frame first
  spans    [address, length, result], in order of address
  code     [address, arch, load address, base64 bytes]
`base`, which may be absent, is that of the code. `facts.py` has the other keys.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from profviewer.errors import ProfileError
from profviewer.model.builder import Interner
from profviewer.symbols.base import Code, Datum, Lookup, SourceFrame, Symbol
from profviewer.symbols.binary.base import reading
from profviewer.symbols.providers.facts import BuildFacts, decoded, encoded
from profviewer.symbols.ranges import START, row_covering
from profviewer.system.shapes import check, natural, optional

VERSION = 1
_MAX_INLINE_DEPTH = 1024
_SHAPE = {"texts": [str]} | {
    key: [list] for key in ("symbols", "frames", "places", "results", "spans", "code")
}


Span = tuple[int, int, Lookup]  # address, length, and the result for all of it


class Extract:
    """Stored lookups and code for part of a lib. `spans` are sorted by address and disjoint."""

    def __init__(
        self, spans: list[Span], codes: dict[int, Code], facts: BuildFacts | None = None
    ) -> None:
        self.spans = spans
        self.codes = codes
        self.facts = facts or BuildFacts()
        self.has_lines = any(lookup.frames for _, _, lookup in spans)
        symbols = {lookup.symbol for _, _, lookup in spans}
        self._symbols = sorted(((s.address, s.size or 1, Lookup(s)) for s in symbols), key=START)

    @classmethod
    def layered(
        cls, spans: Iterable[Span], codes: dict[int, Code], facts: BuildFacts | None = None
    ) -> Extract:
        """Take spans that may overlap. The one that starts later wins, or else the later given.

        So a caller's address cuts into its instruction, which goes on after it.
        """
        flat: list[Span] = []
        for address, length, lookup in sorted(spans, key=START):
            end = address + length
            covered = []
            while flat and flat[-1][0] + flat[-1][1] > address:
                covered.append(flat.pop())
            if covered and (first := covered[-1])[0] < address:
                _append(flat, first[0], address, first[2])
            _append(flat, address, end, lookup)
            for start, size, under in reversed(covered):
                if start + size > end:
                    _append(flat, max(start, end), start + size, under)
        return cls(flat, codes, facts)

    def joined(self, newer: Extract) -> Extract:
        return Extract.layered(
            self.spans + newer.spans, self.codes | newer.codes, self.facts.joined(newer.facts)
        )

    def covers(self, address: int) -> bool:
        return row_covering(self.spans, address) is not None

    def lookup(self, addresses: Sequence[int]) -> list[Lookup | None]:
        """An address outside the spans still gets the symbol that it lies in."""
        rows = (row_covering(self.spans, a) or row_covering(self._symbols, a) for a in addresses)
        return [row[2] if row else None for row in rows]

    def code(self, address: int, size: int) -> Code | None:
        code = self.codes.get(address)
        if code is not None and code.load_address is None and 0 < size < len(code.data):
            return code._replace(data=code.data[:size])
        return code

    def data(self, addresses: Sequence[int]) -> list[Datum | None]:
        return list(map(self.facts.data.get, addresses))

    def named(self, name: str) -> list[Symbol] | None:
        return self.facts.named.get(name, self._with_code.get(name))

    def producer(self, address: int) -> str | None:
        return self.facts.producers.get(address)

    @functools.cached_property
    def _with_code(self) -> dict[str, list[Symbol]]:
        found: dict[str, list[Symbol]] = {}
        for address, _, lookup in self._symbols:
            if address in self.codes:
                found.setdefault(lookup.symbol.name, []).append(lookup.symbol)
        return found

    def to_json(self) -> dict[str, Any]:
        texts: Interner[str] = Interner()
        symbols: Interner[Symbol] = Interner()
        frames: Interner[SourceFrame] = Interner()
        results: Interner[Lookup] = Interner()

        def text(value: str | None) -> int | None:
            return None if value is None else texts[value]

        return {
            "version": VERSION,
            "spans": [[at, length, results[lookup]] for at, length, lookup in self.spans],
            "results": [
                [symbols[item.symbol], text(item.note), *map(frames.__getitem__, item.frames)]
                for item in results
            ],
            "frames": [[text(item.function), text(item.file), item.line] for item in frames],
            "places": [
                [row, item.column, *(item.declared or ())]
                for row, item in enumerate(frames)
                if item.column or item.declared
            ],
            "symbols": [[item.address, item.size, text(item.name)] for item in symbols],
            **self.facts.to_json(text),
            "texts": list(texts),
            "base": max((code.base for code in self.codes.values()), default=0),
            "code": [
                [address, code.arch, code.load_address, encoded(code.data)]
                for address, code in self.codes.items()
            ],
        }

    @classmethod
    def from_json(cls, document: Any, where: str) -> Extract:
        """The document is untrusted. `where` names it in a message."""
        with reading(where):
            if (version := natural(check(document, dict, "")["version"])) != VERSION:
                raise ProfileError(f"{where} has version {version}; this release reads {VERSION}")
            check(document, _SHAPE, "")

            def text(index: Any) -> str:
                return document["texts"][natural(index)]

            symbols = [
                Symbol(natural(at), optional(natural, size), text(name))
                for at, size, name in document["symbols"]
            ]
            frames = [
                SourceFrame(text(name), optional(text, file), optional(_line, line))
                for name, file, line in document["frames"]
            ]
            for row, column, *declared in document.get("places", ()):
                frames[row] = frames[natural(row)]._replace(
                    column=optional(_line, column),
                    declared=(_line(declared[0]), _line(declared[-1])) if declared else None,
                )
            results = [
                Lookup(
                    symbols[natural(symbol)],
                    tuple(frames[natural(frame)] for frame in chain[:_MAX_INLINE_DEPTH]),
                    optional(text, note),
                )
                for symbol, note, *chain in document["results"]
            ]
            spans = [
                (natural(at), natural(length), results[natural(result)])
                for at, length, result in document["spans"]
            ]
            if any(a[0] + a[1] > b[0] for a, b in itertools.pairwise(spans)):
                raise ValueError("its addresses are out of order")
            codes = {
                natural(at): Code(
                    check(arch, str, "an architecture"),
                    decoded(data),
                    optional(natural, load),
                    _base(document.get("base", 0)),
                )
                for at, arch, load, data in document["code"]
            }
            facts = BuildFacts.from_json(document, text)
        return cls(spans, codes, facts)


def _base(value: Any) -> int:
    if not 0 <= check(value, int, "the base address") < 2**64:
        raise ValueError("the base address is out of range")
    return value


def _append(spans: list[Span], start: int, end: int, lookup: Lookup) -> None:
    if spans and spans[-1][0] + spans[-1][1] == start and spans[-1][2] == lookup:
        start = spans.pop()[0]
    spans.append((start, end - start, lookup))


def _line(value: Any) -> int:
    if natural(value) >= 2**31:
        raise ValueError("a line is out of range")
    return value
