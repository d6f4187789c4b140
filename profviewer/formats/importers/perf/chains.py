"""From the distinct call chains of `perf script` text to frames and stacks."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from profviewer.formats.importers import libs
from profviewer.formats.importers.perf.addresses import LibAddress, locate
from profviewer.formats.importers.perf.lines import Line, frame_lines, parse_line
from profviewer.formats.importers.perf.records import Records
from profviewer.formats.importers.stacks import flatten, root_first, stacks_of_paths
from profviewer.model.builder import Interner, ProfileBuilder
from profviewer.model.profile import Category
from profviewer.model.table import NONE, Bools, Ints, distinct_rows
from profviewer.model.tables import Stacks

CATEGORIES = (Category("User", "yellow"), Category("Kernel", "orange"), Category("Other"))
_KERNEL_SPACE = 0xFFFF << 48


def read_chains(
    builder: ProfileBuilder, bodies: Sequence[str], records: Records
) -> tuple[Stacks, Ints]:
    """Return the stacks, and that of each body. Adds to `records.skipped`."""
    texts: Interner[str] = Interner()
    flat, lengths = flatten([list(map(texts.__getitem__, frame_lines(body))) for body in bodies])
    parsed = list(map(parse_line, texts))
    is_frame = np.array([line is not None for line in parsed], np.bool_)
    chain = np.repeat(np.arange(len(bodies)), lengths)[is_frame[flat]]
    flat = (np.cumsum(is_frame) - 1)[flat[is_frame[flat]]]
    records.skipped += [t for t, line in zip(texts, parsed, strict=True) if not line and t.strip()]
    lines = [line for line in parsed if line is not None]
    header = "\n".join(records.comments)
    arch = re.search(r"^# arch : (\w+)", header, re.MULTILINE)
    # simpleperf's imitation of the format has a tab after the address, and prints ELF addresses.
    is_simpleperf = any(re.match(r"\s+[0-9a-f]+\t", text) for text in list(texts)[:3])
    kind = libs.VIRTUAL if is_simpleperf else libs.FILE_OFFSET
    frames = _ChainFrames(
        builder, lines, locate(lines, records.side_band, arch[1] if arch else "", kind)
    )
    holder, depth, is_caller = _context(lines, flat, chain)
    if "STACK_USER" in header:
        # perf's DWARF unwinder has already stepped back into the call.
        is_caller = np.zeros_like(is_caller)
    first, group = distinct_rows(flat, holder, depth, is_caller)
    columns = (column[first].tolist() for column in (flat, holder, depth, is_caller))
    numbers = np.array(list(map(frames.frame, *columns)), np.int32)
    lengths = np.bincount(chain, minlength=len(bodies))
    return stacks_of_paths(root_first(numbers[group], lengths), lengths)


def _in_kernel(line: Line) -> bool:
    return line.address >= _KERNEL_SPACE or libs.is_kernel(line.path)


def _context(lines: Sequence[Line], flat: Ints, chain: Ints) -> tuple[Ints, Ints, Bools]:
    """For each frame of the chains, return the line of the machine function that holds it, how
    deeply it is inlined there, and whether its address is a return address."""
    address = np.array([line.address for line in lines], np.uint64)[flat]
    inlined = np.array([line.is_inlined for line in lines], np.bool_)[flat]
    kernel = np.array([_in_kernel(line) for line in lines], np.bool_)[flat]
    same_chain = chain[1:] == chain[:-1]
    # Inlined frames come before their holder, and share its address.
    is_holder = np.ones(len(flat), np.bool_)
    is_holder[:-1] = ~(inlined[:-1] & same_chain & (address[1:] == address[:-1]))
    # What the kernel interrupted is an instruction pointer, like the leaf.
    follows_call = np.zeros(len(flat), np.bool_)
    follows_call[1:] = same_chain & ~(kernel[:-1] & ~kernel[1:])
    holders = np.flatnonzero(is_holder)
    group: Ints = np.cumsum(is_holder) - is_holder
    innermost = np.append(0, holders + 1)[group]
    return flat[holders[group]], holders[group] - np.arange(len(flat)), follows_call[innermost]


class _ChainFrames:
    def __init__(
        self, builder: ProfileBuilder, lines: Sequence[Line], places: Sequence[LibAddress | None]
    ) -> None:
        self._builder, self._lines, self._places = builder, lines, places
        self._paths: dict[str, set[str]] = defaultdict(set)
        self._files: dict[tuple[str, str], str] = {}
        for line in lines:
            if line.path:
                self._paths[line.name].add(line.path)

    def frame(self, index: int, holder_index: int, depth: int, is_caller: bool) -> int:
        builder, line, holder = self._builder, self._lines[index], self._lines[holder_index]
        path = holder.path
        if not path and len(self._paths[line.name]) == 1:
            # perf calls a compiler's clone of a function "inlined", and names no file for it.
            (path,) = self._paths[line.name]
        # Without inlined frames, a function's lines come from several files. It stays one function.
        file = self._files.setdefault((line.name, path), line.file or "")
        func = builder.func(
            line.name,
            resource=builder.resource(path) if path else NONE,
            source=builder.source(file) if file else NONE,
        )
        lib = address = symbol = NONE
        if (place := self._places[holder_index]) is not None:
            lib, address = builder.lib(place.lib), place.address
            if holder.offset is not None and holder.offset <= address:
                symbol = builder.native_symbol(lib, address - holder.offset, holder.name)
            address -= is_caller and address > 0 and holder.offset != 0
        return builder.frame(
            func,
            lib=lib,
            address=address,
            native_symbol=symbol,
            inline_depth=depth,
            line=line.line if line.line and line.file == file else NONE,
            category=int(_in_kernel(holder)),
        )
