"""`perf-PID.map`: the names of JIT code, as lines of `START SIZE NAME`."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from profviewer.model.profile import Lib
from profviewer.symbols.base import Lookup, SymbolSource
from profviewer.symbols.binary.base import reading
from profviewer.symbols.binary.table import SymbolTable
from profviewer.system.patterns import lazy_pattern
from profviewer.system.storage import read_regular

# HotSpot pads both numbers to 16 digits.
_LINE = lazy_pattern(
    r"^(?:0x)?(0?[0-9a-fA-F]{1,15}) (?:0x)?(0{0,8}[0-9a-fA-F]{1,8}) ([^\r\n]+)", re.MULTILINE
)
_MAX_BYTES = 1 << 30


def is_perf_map(lib: Lib) -> bool:
    return bool(re.fullmatch(r"perf-\d+\.map", lib.name))


def map_rows(path: Path) -> list[tuple[int, int, str]]:
    """Return each line's start, size and name."""
    with reading(path):
        text = read_regular(path, _MAX_BYTES).decode(errors="replace")
    return [(int(start, 16), int(size, 16), name) for start, size, name in _LINE.findall(text)]


class PerfMap(SymbolSource):
    """The symbols of JIT code, from a `perf-PID.map` file."""

    def __init__(self, path: Path, lib: Lib) -> None:
        rows = map_rows(path)
        sizes = [size for _, size, _ in rows]
        # samply gives such a lib an id of zeros and lays its functions end to end; perf does not.
        if lib.debug_id:
            starts = list(itertools.accumulate(sizes, initial=0))[:-1]
        else:
            starts = [start for start, _, _ in rows]
        # Code that was replaced leaves its line behind. The last at an address is the best guess.
        latest = {at: (at, at + n, row[2]) for at, n, row in zip(starts, sizes, rows, strict=True)}
        self._table = SymbolTable.of(list(latest.values()))

    def lookup(self, addresses: Sequence[int]) -> list[Lookup | None]:
        rows = self._table.find(np.array(addresses, np.int64)).tolist()
        return [None if row < 0 else Lookup(self._table.symbol(row)) for row in rows]
