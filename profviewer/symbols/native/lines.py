"""Inline chains from DWARF, PDB and Breakpad files, through symbolic. Plain data in and out."""

from __future__ import annotations

import contextlib
from typing import Any

from symbolic.debuginfo import Archive
from symbolic.exceptions import SymbolicError
from symbolic.symcache import SymCache

from profviewer.symbols import indexes
from profviewer.symbols.identity import breakpad_id

_LAST_ADDRESS = 0xFFFFFFFE  # symbolic keeps 32 bits of an address


class Indexes:
    """symbolic's index of each file, built once. `version` tells builds at one path apart."""

    def __init__(self) -> None:
        self._caches: dict[tuple[str, str, str], SymCache] = {}

    def identify(self, path: str) -> list[str]:
        return [breakpad_id(item.debug_id) for item in Archive.open(path).iter_objects()]

    def index_ahead(self, path: str, debug_id: str, entry: str) -> None:
        """Start on a cache entry, and return at once. symbolic lets go of the GIL."""
        indexes.start(entry, lambda: _built(path, debug_id, entry))

    def _index(self, path: str, version: str, debug_id: str, entry: str | None = None) -> SymCache:
        key = path, version, debug_id
        if key not in self._caches:
            self._caches[key] = _loaded(entry) or _built(path, debug_id, entry)
        return self._caches[key]

    def chains(
        self, path: str, version: str, debug_id: str, addresses: list[int], entry: str | None = None
    ) -> Any:
        """Return a list of texts and, for each address, its frames, innermost first.

        A frame is a name and a file, as numbers of texts, and a line. `entry` names the index
        in the cache, where it may be kept.
        """
        index = self._index(path, version, debug_id, entry)
        texts: dict[str | None, int] = {}
        rows = []
        for address in addresses:
            found = index.lookup(address) if 0 <= address <= _LAST_ADDRESS else []
            frames = [
                (
                    texts.setdefault(frame.symbol, len(texts)),
                    texts.setdefault(frame.full_path, len(texts)),
                    frame.line,
                )
                for frame in found
            ]
            # A result without a file is from the symbol table, and may name the function before.
            rows.append(frames if any(frame.full_path for frame in found) else [])
        return list(texts), rows

    def functions(self, path: str, version: str, debug_id: str, addresses: list[int]) -> Any:
        """Return start, end, name, and whether it has lines, for each function that is hit."""
        index = self._index(path, version, debug_id)
        rows, end = [], 0
        for address in sorted(addresses):
            if end <= address <= _LAST_ADDRESS and (found := index.lookup(address)):
                outer = found[-1]
                end = _end_of(index, outer.sym_addr, address)
                rows.append((outer.sym_addr, end, outer.symbol, bool(outer.full_path)))
        return rows


def _loaded(entry: str | None) -> SymCache | None:
    if started := indexes.under_way.get(entry):
        return indexes.wait_for(started)
    if entry and (data := indexes.load(entry)):
        with contextlib.suppress(SymbolicError):  # another release of symbolic wrote it
            return SymCache.from_bytes(data)
    return None


def _built(path: str, debug_id: str, entry: str | None) -> SymCache:
    archive = Archive.open(path)
    objects = list(archive.iter_objects())
    if len(objects) > 1:
        objects = [item for item in objects if breakpad_id(item.debug_id) == debug_id]
    index = objects[0].make_symcache()
    if entry:
        indexes.store(entry, index.open_stream().read())
    return index


def _end_of(index: SymCache, start: int, inside: int) -> int:
    """Find where a function ends by bisection, since symbolic does not tell sizes."""
    outside = _LAST_ADDRESS + 1
    while outside - inside > 1:
        middle = (inside + outside) // 2
        if (found := index.lookup(middle)) and found[-1].sym_addr == start:
            inside = middle
        else:
            outside = middle
    return outside
