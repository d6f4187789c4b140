"""Reading a source map, plain or indexed, and looking positions up in it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import orjson

from profviewer.errors import ProfileError
from profviewer.model.map_urls import map_data_url, read_data_url
from profviewer.model.table import NONE, Bools, Ints, follow
from profviewer.symbols.maps.segments import Segments, decode, place
from profviewer.system.json_text import json_bytes
from profviewer.system.shapes import EMPTY, check

MAX_BYTES = 256 << 20

_TEXTS = (EMPTY, [(EMPTY, str)])
_PLAIN = {
    "mappings": str,
    "sources": _TEXTS,
    "sourcesContent": _TEXTS,
    "names": (EMPTY, list),
    "sourceRoot": (EMPTY, str),
}
_MAP = {**_PLAIN, "sections": [{"offset": {"line": int, "column": int}, "map": _PLAIN}]}
# Servers put this line first, so that no page can load the map as a script.
_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?(?:\)\]\}[^\n{]*)?")
_ROOT = re.compile(r"[A-Za-z][\w+.-]+://[^/]*|[A-Za-z]:(?=/)")
_COLUMN = 0xFFFFFFFF
_MAX_JOINED_LINES = 8
_LONGEST_SEGMENT = 200
_HEADER_SEGMENTS = 4
_PRELUDE_LINES = 5  # between a function's header, its state machine and its first statement
_FILLER_STEP = 12  # segments


class SourceMap:
    """Its methods take lines and columns that count from 1, as a profile's do."""

    def __init__(self, data: bytes, url: str) -> None:
        """`url` is where the map was at recording, which its sources are relative to.

        Raises ProfileError, with the reason, if this is no source map.
        """
        self.url = url
        self.sources: list[str] = []
        self.contents: dict[str, str] = {}
        self.names: list[Any] = []
        self._sections = _sections(data)
        segments = Segments.concat([self._add(*section) for section in self._sections])
        if (segments.start[1:] < segments.start[:-1]).any():
            segments = segments.take(np.argsort(segments.start, kind="stable"))
        self.segments = segments

    @classmethod
    def from_data_url(cls, data_url: str, script: str) -> SourceMap:
        data, url = read_data_url(data_url)
        return cls(data, resolve(script, url) if url else script)

    def as_data_url(self, with_text_of: Collection[str] = ()) -> str:
        """Return the map without the text of any other source."""
        sections = [
            {
                "offset": {"line": line, "column": column},
                "map": {
                    **{key: plain[key] for key in _PLAIN if key in plain},
                    "version": 3,
                    "sourcesContent": [
                        self.contents.get(url) if url in with_text_of else None
                        for url in self._source_urls(plain)
                    ],
                },
            }
            for line, column, plain in self._sections
        ]
        return map_data_url(json_bytes({"version": 3, "sections": sections}).decode(), self.url)

    def at(self, line: Ints, column: Ints) -> Ints:
        """Return the segment that holds each position, or NONE if no source does."""
        starts, wanted = self.segments.start, place(line - 1, column - 1)
        rows = starts.searchsorted(wanted, side="right") - 1
        # What a bundler adds may have no segment to end the one before it.
        is_near = wanted - follow(starts, rows) <= _LONGEST_SEGMENT
        return np.where(is_near & self._known(rows) & ~self._is_filler(rows), rows, NONE)

    def body_below(self, line: int, column: int) -> int:
        """Return the next segment if it is indented on the next line, or else NONE."""
        starts = self.segments.start
        row = starts.searchsorted([(line - 1 << 32) + column])
        is_below = row[0] < len(starts) and line << 32 < starts[row[0]] < line + 1 << 32
        return row.item() if is_below and self._known(row).all() else NONE

    def starts_around(self, line: int) -> list[int]:
        """Return the first segments of the lines that may open the block around one without any.

        They are less indented than the next line that has a segment, and the nearest comes first.
        """
        starts, rows = self.segments.start, []
        after = int(starts.searchsorted(line - 1 << 32))
        if after == len(starts) or not line <= starts.item(after) >> 32 < line + _PRELUDE_LINES:
            return []
        for above in reversed(range(max(line - 1 - _PRELUDE_LINES, 0), line - 1)):
            row = int(starts.searchsorted(above << 32))
            start, source = starts.item(row), self.segments.source
            is_outside = start >> 32 == above and start & _COLUMN < starts.item(after) & _COLUMN
            if is_outside and source[row] == source[after] != NONE:
                rows.append(row)
        return rows

    def of_lines(self, lines: Ints) -> Ints:
        """Return a segment for each whole line; NONE if the line has too much in it to tell."""
        distinct, index = np.unique(lines, return_inverse=True)
        starts, stops = self.segments.start.searchsorted(place(distinct + np.c_[[-1, 0]], 0))
        found = list(map(self._of_line, starts.tolist(), stops.tolist()))
        rows = np.array(found, np.intp)
        return np.where(self._is_filler(rows), NONE, rows)[index]

    def names_before(self, line: int, column: int) -> Iterator[tuple[str, int]]:
        """Yield the original spelling of the last few identifiers, and how far back each starts."""
        starts, wanted = self.segments.start, (line - 1 << 32) + column - 1
        stop = int(starts.searchsorted(wanted))
        for row in reversed(range(max(stop - _HEADER_SEGMENTS, 0), stop)):
            if (name := self.segments.name.item(row)) != NONE and type(self.names[name]) is str:
                yield self.names[name], wanted - starts.item(row)

    def _known(self, rows: Ints) -> Bools:
        segments = self.segments
        columns = (segments.source, segments.line, segments.column)
        return np.logical_and.reduce([follow(values, rows) >= 0 for values in columns])

    def _is_filler(self, rows: Ints) -> Bools:
        """Babel maps every word of its helpers to the place that it happened to write last."""
        segments = self.segments
        if not len(segments.start):
            return np.zeros(len(rows), np.bool_)

        def repeats(step: int) -> Bools:
            other = np.clip(rows + step, 0, len(segments.start) - 1)
            alike = [v[other] == v[rows] for v in (segments.source, segments.line, segments.column)]
            in_line = segments.start[other] >> 32 == segments.start[rows] >> 32
            return np.logical_and.reduce([*alike, in_line, other == rows + step])

        ahead, behind = (repeats(n) & repeats(2 * n) for n in (_FILLER_STEP, -_FILLER_STEP))
        return ahead | behind | (repeats(_FILLER_STEP) & repeats(-_FILLER_STEP))

    def _of_line(self, start: int, stop: int) -> int:
        """A compiler puts a statement of a few lines on one. A minifier puts everything there."""
        rows = np.arange(start, stop)
        rows = rows[self._known(rows)]
        if not len(rows) or np.ptp(self.segments.source[rows]):
            return NONE
        return rows.item(0) if np.ptp(self.segments.line[rows]) < _MAX_JOINED_LINES else NONE

    def _add(self, line: int, column: int, plain: dict[str, Any]) -> Segments:
        sources, names = self._source_urls(plain), plain.get("names") or []
        found = decode(plain["mappings"], len(sources), len(names))
        if self.sources or self.names or line or column:
            found = found.replace(
                start=found.start + (line << 32) + column * (found.start >> 32 == 0),
                source=np.where(found.source < 0, NONE, found.source + len(self.sources)),
                name=np.where(found.name < 0, NONE, found.name + len(self.names)),
            )
        self.sources += sources
        self.names += names
        texts = zip(sources, plain.get("sourcesContent") or (), strict=False)
        self.contents |= {url: text for url, text in texts if text}
        return found

    def _source_urls(self, plain: dict[str, Any]) -> list[str]:
        root = plain.get("sourceRoot")
        base = resolve(self.url, f"{root}/".replace("\\", "/"), "/") if root else self.url
        return [resolve(base, source or "(unknown)") for source in plain.get("sources") or ()]


def resolve(base: str, reference: str, ending: str = "") -> str:
    """Resolve a URL or a path, in any scheme: `urljoin` knows none such as `webpack://`."""
    base, reference = base.replace("\\", "/").partition("?")[0], reference.replace("\\", "/")
    if own := _ROOT.match(reference):
        root, path = own[0], reference[own.end() :]
    else:
        root = found[0] if (found := _ROOT.match(base)) else ""
        path = posixpath.join(posixpath.dirname(base[len(root) :]), reference)
    path = posixpath.normpath(f"/{path.lstrip('/')}" if root else path)
    return (root + path).removesuffix(ending) + ending


def _sections(data: bytes) -> list[tuple[int, int, dict[str, Any]]]:
    """Return each plain map, after the line and column at which it starts."""
    preamble = _PREAMBLE.match(data)
    try:
        document = orjson.loads(memoryview(data)[preamble.end() if preamble else 0 :])
    except orjson.JSONDecodeError as error:
        raise ProfileError("it is not JSON, or is cut short") from error
    try:
        check(document, _MAP, "")
    except ValueError as error:
        raise ProfileError(str(error)) from error
    found = []
    for section in document.get("sections", [{"map": document}]):
        line, column = (section.get("offset", {}).get(key, 0) for key in ("line", "column"))
        if "mappings" not in section.get("map", ()):
            raise ProfileError("it has no mappings")
        if not 0 <= min(line, column) <= max(line, column) < 2**30:
            raise ProfileError("the offset of a section is out of range")
        found.append((line, column, section["map"]))
    return found
