"""The entries of a line record, also where the file names in it are garbage."""

from __future__ import annotations

import struct
from collections.abc import Iterable
from typing import Any, NamedTuple

from profviewer.symbols.jit.records import LineRecord

_FIXED_BYTES = 16  # address, line and column
_ALIGNMENT = 8
_MAX_SHIFT = 256  # V8 and LLVM add to addresses, and Erlang starts at a prologue before the code
_SAME_FILE = b"\xff"
_MAX_LINE = 2**31 - 1


class Entries(NamedTuple):
    """A line record's entries, as columns."""

    offsets: list[int]  # from the start of the code, as written
    lines: list[int]
    columns: list[int]
    files: list[str] | None  # None if they are damaged


def read_entries(record: LineRecord, code_size: int) -> Entries | None:
    """Return the entries, or None if no reading of the bytes makes sense."""
    if not 0 < record.count <= len(record.data) // (_FIXED_BYTES + 1):
        return None
    limit = code_size + _MAX_SHIFT
    return _of_one_length(record, limit) or _one_by_one(record, limit)


def _of_one_length(record: LineRecord, limit: int) -> Entries | None:
    """Read entries whose names all have one length, without looking at the names.

    V8 writes freed memory for the name, NULs included, but of the right length. The record's size
    leaves at most eight strides, and a wrong one cannot put every address inside the code.
    """
    _, count, data, order = record
    for stride in range(len(data) // count, _FIXED_BYTES, -1):
        if len(data) - count * stride >= _ALIGNMENT:
            break
        if any(data[stride - 1 : count * stride : stride]):
            continue
        rows = struct.iter_unpack(f"{order}QII{stride - _FIXED_BYTES}s", data[: count * stride])
        if entries := _checked(rows, record.base, limit):
            return entries
    return None


def _one_by_one(record: LineRecord, limit: int) -> Entries | None:
    rows, at = [], 0
    for _ in range(record.count):
        end = record.data.find(b"\0", at + _FIXED_BYTES)
        if end < 0:
            return None
        fixed = struct.unpack_from(f"{record.order}QII", record.data, at)
        rows.append((*fixed, record.data[at + _FIXED_BYTES : end]))
        at = end + 1
    return _checked(rows, record.base, limit)


def _checked(rows: Iterable[tuple[Any, ...]], base: int, limit: int) -> Entries | None:
    """Take rows of address, line, column and file name."""
    addresses, lines, columns, names = map(list, zip(*rows, strict=True))
    offsets = [address - base for address in addresses]
    if min(offsets) < -_MAX_SHIFT or max(offsets) > limit or max(lines) >= _MAX_LINE:
        return None
    for at, name in enumerate(names[1:], 1):
        if name.rstrip(b"\0") == _SAME_FILE:
            names[at] = names[at - 1]
    texts = {name: name.rstrip(b"\0").decode(errors="replace") for name in set(names)}
    intact = all(text.isprintable() and "\ufffd" not in text for text in texts.values())
    return Entries(offsets, lines, columns, [texts[name] for name in names] if intact else None)
