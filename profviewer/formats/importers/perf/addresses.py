"""Brings the addresses that perf printed for each binary into one frame of reference."""

from __future__ import annotations

import bisect
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from profviewer.formats.importers import libs
from profviewer.formats.importers.perf.lines import Line
from profviewer.model.profile import Lib

_MMAP = re.compile(
    r"PERF_RECORD_MMAP2? \S+: \[0x([0-9a-f]+)\(0x([0-9a-f]+)\) @ (?:0x)?([0-9a-f]+)"
    r"(?: <([0-9a-f]+)>)?[^\]\n]{0,80}\]: \S+ ([^\n]+)"
)
_PAGE = 4096
_APART = 1 << 28  # addresses further apart than this are from two loads of the binary


class LibAddress(NamedTuple):
    """An address within a lib."""

    lib: Lib
    address: int


class _Mapping(NamedTuple):
    start: int
    size: int
    offset: int
    build_id: str


def locate(
    lines: Sequence[Line], side_band: Iterable[str], arch: str, chain_kind: str
) -> list[LibAddress | None]:
    """Return where each line's code is; None where that cannot be known."""
    mappings: dict[str, list[_Mapping]] = defaultdict(list)
    for match in filter(None, map(_MMAP.search, side_band)):
        start, size, offset = (int(number, 16) for number in match.group(1, 2, 3))
        mappings[match[5].rstrip()].append(_Mapping(start, size, offset, match[4] or ""))
    by_path: dict[str, list[int]] = defaultdict(list)
    for index, line in enumerate(lines):
        by_path[line.path].append(index)
    places: list[LibAddress | None] = [None] * len(lines)
    for path, indexes in by_path.items():
        if not libs.is_binary(path):
            continue
        mapped = sorted(mappings[path])
        kind, addresses = _addresses([lines[index] for index in indexes], mapped, chain_kind)
        ids = {mapping.build_id for mapping in mapped}
        lib = libs.elf_lib(path, kind, ids.pop() if len(ids) == 1 else "", arch)
        for index, address in zip(indexes, addresses, strict=True):
            if address is not None and 0 <= address < libs.ADDRESS_LIMIT:
                places[index] = LibAddress(lib, address)
    return places


def _addresses(
    lines: Sequence[Line], mapped: Sequence[_Mapping], chain_kind: str
) -> tuple[str, list[int | None]]:
    """Return the kind of one binary's addresses, and each line's."""
    addresses = [_in_file(line, mapped) for line in lines]
    kind = chain_kind
    # A symbol's name and start tie a load at an unknown address to what is already known.
    anchors = {
        line.name: address - line.offset
        for line, address in zip(lines, addresses, strict=True)
        if address is not None and line.offset is not None
    }
    loose = [i for i, line in enumerate(lines) if addresses[i] is None and line.offset is not None]
    is_first = addresses.count(None) == len(addresses)
    for load in sorted(_loads(lines, loose), key=len, reverse=True):
        starts = {lines[i].name: lines[i].address - (lines[i].offset or 0) for i in load}
        shifts = {start - anchors[name] for name, start in starts.items() if name in anchors}
        shifts = {shift for shift in shifts if shift % _PAGE == 0}
        if is_first:
            kind, shifts, is_first = libs.SHIFTED, {min(starts.values()) // _PAGE * _PAGE}, False
        if len(shifts) == 1:
            shift = shifts.pop()
            anchors |= {name: start - shift for name, start in starts.items()}
            for index in load:
                addresses[index] = lines[index].address - shift
    return kind, addresses


def _in_file(line: Line, mapped: Sequence[_Mapping]) -> int | None:
    if line.is_chained and line.address < libs.ADDRESS_LIMIT:
        return line.address
    index = bisect.bisect_right(mapped, line.address, key=lambda mapping: mapping.start) - 1
    if index < 0 or line.address >= mapped[index].start + mapped[index].size:
        return None
    return line.address - mapped[index].start + mapped[index].offset


def _loads(lines: Sequence[Line], indexes: Sequence[int]) -> list[list[int]]:
    """Group lines by the load of the binary that they ran in: each process has its own."""
    ordered = sorted(indexes, key=lambda index: lines[index].address)
    loads = [ordered[:1]] if ordered else []
    for before, index in itertools.pairwise(ordered):
        if lines[index].address - lines[before].address > _APART:
            loads.append([])
        loads[-1].append(index)
    return loads
