"""The start of a perf.data: where its records are, its events, and its feature sections."""

from __future__ import annotations

import contextlib
import mmap
from dataclasses import dataclass, field
from pathlib import Path

from profviewer.errors import ProfileError
from profviewer.formats.importers import libs
from profviewer.formats.importers.perf_data.attributes import SMALLEST, Event, Events
from profviewer.formats.importers.perf_data.features import Features, refuse_if_foreign
from profviewer.formats.importers.perf_data.fields import Data, RecordFields, damaged
from profviewer.model.profile import Lib

_PIPE_HEADER, _FILE_HEADER = 16, 104
_CONVERT = "Print it with `perf script -F +pid -i FILE > out.perf.txt`, and open that"
_OTHER_MAGIC = {
    b"2ELIFREP": "this perf.data is from a big-endian machine, which profviewer does not read.",
    b"PERFFILE": "this perf.data is in the form that perf wrote before 2012.",
}


@dataclass(eq=False, repr=False)
class FileHeader:
    """In pipe mode it starts empty, and records fill it in."""

    start: int  # of the records
    end: int
    events: Events = field(default_factory=Events)
    features: Features = field(default_factory=Features)
    has_known_end: bool = False  # so a record that runs past `end` is damage, and not a cut
    is_cut: bool = False  # or still growing
    lacks_features: bool = False


def read_header(data: Data) -> FileHeader:
    if problem := _OTHER_MAGIC.get(data[:8]):
        raise ProfileError(f"{problem} {_CONVERT}")
    size = int.from_bytes(data[8:16], "little")
    if size == _PIPE_HEADER and len(data) >= size:
        return FileHeader(size, len(data))
    if len(data) < _FILE_HEADER:
        raise ProfileError("this perf.data is cut short: it ends inside its header")
    if size != _FILE_HEADER:
        raise damaged(f"its header claims to be {size:,} bytes long")
    entry_size, table, table_size, start, length, bits = RecordFields(
        data[:_FILE_HEADER], "its header"
    ).unpack("16x5Q16x32s")
    present = [number for number in range(256) if bits[number // 8] >> number % 8 & 1]
    # perf writes the length last of all.
    is_whole = length > 0 and start + length <= len(data)
    # Until then the header has every feature that perf might write.
    for number in present if length else ():
        refuse_if_foreign(number)
    if start < _FILE_HEADER:
        raise damaged("its records start inside its header")
    if start > len(data):
        raise ProfileError("this perf.data is cut short or damaged: it ends before its records")
    header = FileHeader(start, start + length if is_whole else len(data))
    header.has_known_end, header.is_cut = is_whole, not is_whole
    _read_events(data, _section(data, table, table_size), entry_size, header.events)
    header.lacks_features = not (is_whole and _read_features(data, header, present))
    return header


def listed_builds(path: Path) -> list[Lib]:
    """Return the binaries that perf lists as sampled. A fault is left for the reader to report."""
    with (
        contextlib.suppress(OSError, ValueError, LookupError, ProfileError),
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        ids = read_header(data).features.build_ids
        return [libs.elf_lib(name, "", ids[name]) for name in ids if libs.is_binary(name)]
    return []


def _section(data: Data, offset: int, size: int) -> bytes:
    if offset + size > len(data):
        raise damaged("the description of its events lies outside the file")
    return data[offset : offset + size]


def _read_events(data: Data, table: bytes, entry_size: int, events: Events) -> None:
    if entry_size < SMALLEST + 16 or not table or len(table) % entry_size:
        raise damaged("its table of events has a wrong size")
    fields, room = RecordFields(table, "its table of events"), len(data)
    while fields.left:
        event = Event.parse(fields.take(entry_size - 16))
        offset, size = fields.unpack("QQ")
        if (room := room - size) < 0:
            raise damaged("its events have more ids than the file has room for")
        events.add(
            event, RecordFields(_section(data, offset, size), "a list of ids").words(size // 8)
        )


def _read_features(data: Data, header: FileHeader, present: list[int]) -> bool:
    """Read the sections that are there. Returns whether all were."""
    index = RecordFields(data[header.end : header.end + 16 * len(present)], "its list of features")
    for number in present:
        if index.left < 16:
            return False
        offset, size = index.unpack("QQ")
        if offset + size > len(data):
            return False
        header.features.add(number, data[offset : offset + size], header.events)
    return True
