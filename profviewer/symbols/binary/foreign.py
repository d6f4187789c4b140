"""Mach-O, PE, PDB and Breakpad files."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from profviewer.model.table import Ints
from profviewer.symbols.binary.base import ObjectFile, PinnedFile, Rank, Segment
from profviewer.symbols.binary.table import SymbolTable, ends_by_successor, infer_ends
from profviewer.symbols.native.host import ParserHost
from profviewer.system.patterns import lazy_pattern

_BREAKPAD_SYMBOL = lazy_pattern(
    rb"^(?:FUNC (?:m )?([0-9a-f]+) ([0-9a-f]+)|PUBLIC (?:m )?([0-9a-f]+)) [0-9a-f]+ ([^\r\n]*)",
    re.MULTILINE | re.IGNORECASE,
)
_LAST_PUBLIC_SIZE = 4096  # nothing says where the last one ends


class ImageFile(ObjectFile):
    """A PE file, or one architecture of a Mach-O file."""

    def __init__(self, file: PinnedFile, image: dict[str, Any]) -> None:
        super().__init__(file)
        self._image = image
        self.debug_id, self.code_id = image["debug_id"], image["code_id"]
        self.arch, self.has_lines = image["arch"], image["has_lines"]
        self.segments = [Segment(*row) for row in image["segments"]]

    def _load_symbols(self, rank: Rank) -> SymbolTable | None:
        if not (rows := self._image.get(rank.name)):
            return None
        stated = {start: end for start, end, _ in self._image["UNWIND"]}
        starts, limits = np.array([(at, stated.get(at, end)) for at, end, _ in rows], np.int64).T
        every = [row[0] for other in Rank for row in self._image.get(other.name, ())]
        ends = ends_by_successor(starts, limits, np.array(every, np.int64))
        return SymbolTable(starts, ends, None if rank == Rank.UNWIND else lambda row: rows[row][2])


class PdbFile(ObjectFile):
    """A Windows debug file, read through symbolic."""

    has_lines = True

    def __init__(self, file: PinnedFile, debug_id: str, host: ParserHost) -> None:
        super().__init__(file)
        self.debug_id = debug_id
        self._host = host

    def symbols(self, rank: Rank, addresses: Ints) -> SymbolTable | None:
        if rank not in (Rank.DEBUG, Rank.PUBLIC):
            return None
        version = str(self.file.stamp)
        rows = self._host.call("functions", self.path, version, self.debug_id, addresses.tolist())
        self.file.check()
        return SymbolTable.of([row[:3] for row in rows if row[3] == (rank == Rank.DEBUG)])


class BreakpadFile(ObjectFile):
    """A Breakpad `.sym` text file."""

    has_lines = True

    def __init__(self, file: PinnedFile) -> None:
        super().__init__(file)
        head = file.read(0, min(file.size, 4096)).decode(errors="replace")
        self.debug_id = head.split()[3].upper()

    def _load_symbols(self, rank: Rank) -> SymbolTable | None:
        if rank != Rank.DEBUG:
            return None
        found: list[tuple[bytes, bytes, bytes, bytes]] = []
        rest = b""
        for chunk in self.file.chunks():
            whole, _, rest = (rest + chunk).rpartition(b"\n")
            found += _BREAKPAD_SYMBOL.findall(whole)
        found += _BREAKPAD_SYMBOL.findall(rest)
        starts = np.array([int(row[0] or row[2], 16) for row in found], np.int64)
        ends = starts + np.array([int(row[1] or b"0", 16) for row in found], np.int64)
        limits = np.full(len(starts), ends.max(initial=0) + _LAST_PUBLIC_SIZE)
        inferred, kept = infer_ends(starts, ends, limits)
        rows = np.flatnonzero(kept)
        return SymbolTable(
            starts[rows], inferred[rows], lambda row: found[rows[row]][3].decode(errors="replace")
        )
