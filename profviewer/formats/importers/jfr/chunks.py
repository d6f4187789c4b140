"""A recording is a row of chunks, each with its own types, constants and clock."""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from profviewer.errors import ProfileError
from profviewer.formats.importers.jfr.encoding import (
    PooledString,
    ValueReader,
    corrupt,
    field_of,
)

_MAGIC = b"FLR\0"
_HEADER = struct.Struct(">4sHH7qI")
_CONSTANTS = 1  # the type of the events that hold them
_COMPRESSED = 1
_POOLS = {"StackTrace", "Method", "Class", "Symbol", "FrameType", "Thread", "String"}


class ChunkHeader(NamedTuple):
    magic: bytes
    major: int
    minor: int
    size: int
    constants_at: int
    types_at: int
    start_nanos: int
    duration_nanos: int
    start_ticks: int
    ticks_per_second: int
    flags: int


def whole_chunks(data: bytes) -> Iterator[tuple[int, ChunkHeader]]:
    """Yield each chunk's offset and header, up to the first that is unfinished."""
    at = 0
    while data.startswith(_MAGIC, at) and at + _HEADER.size <= len(data):
        header = ChunkHeader(*_HEADER.unpack_from(data, at))
        if header.major not in (1, 2):
            raise ProfileError(
                f"this JFR recording has version {header.major}.{header.minor}; profviewer reads "
                "versions 1 and 2, which OpenJDK writes"
            )
        if not _HEADER.size <= header.types_at < header.size <= len(data) - at:
            return
        if header.ticks_per_second <= 0:
            raise corrupt("its clock has no frequency")
        yield at, header
        at += header.size


class JfrChunk:
    """The events that are `wanted`, and the constants that stacks and threads refer to."""

    def __init__(
        self, data: bytes, header: ChunkHeader, wanted: Collection[str], before: JfrChunk | None
    ) -> None:
        self.header = header
        self.events: dict[str, list[Any]] = defaultdict(list)
        self._pools: dict[str, dict[int, Any]] = defaultdict(dict)
        self._earlier_pools = before._pools if before else {}
        reader = ValueReader(data, compressed=bool(header.flags & _COMPRESSED))
        try:
            self._read(reader, wanted)
        except IndexError as error:
            raise corrupt("a value lies outside its chunk or table") from error
        except (KeyError, ValueError) as error:
            raise corrupt("a type lacks its name or its number") from error
        self.type_names = {number: kind.name for number, kind in reader.types.items()}

    def milliseconds(self, event: Any, zero_nanos: int) -> float:
        header = self.header
        ticks = field_of(event, "startTime", int) - header.start_ticks
        return (header.start_nanos - zero_nanos) / 1e6 + ticks * 1e3 / header.ticks_per_second

    def constant(self, pool: str, key: int) -> Any:
        """Return None for the key of null. The JVM may not repeat what the last chunk had."""
        found = self._pools[pool].get(key)
        return self._earlier_pools.get(pool, {}).get(key) if found is None else found

    def follow(self, record: Any, name: str, pool: str) -> Any:
        return None if record is None else self.constant(pool, field_of(record, name, int))

    def text(self, record: Any, name: str) -> str:
        value = "" if record is None else field_of(record, name, object)
        value = self.constant("String", value) if isinstance(value, PooledString) else value
        return value if isinstance(value, str) else ""

    def symbol(self, record: Any, name: str) -> str:
        return self.text(self.follow(record, name, "Symbol"), "string")

    def _read(self, reader: ValueReader, wanted: Collection[str]) -> None:
        reader.at = self.header.types_at
        for size in (4, 8, 8, 8, 8):  # the event's size, type, time, duration and number
            reader.number(size)
        reader.read_types()
        names = {number: kind.name for number, kind in reader.types.items() if kind.name in wanted}
        at = _HEADER.size
        while at < self.header.size:
            reader.at = at
            at += reader.number(4)
            kind = reader.number()
            if kind == _CONSTANTS:
                self._read_constants(reader)
            elif kind in names:
                self.events[names[kind]].append(reader.value(kind))
            if reader.at > at:
                raise corrupt("an event is longer than it says")

    def _read_constants(self, reader: ValueReader) -> None:
        for _ in ("time", "duration", "distance to the last"):
            reader.number()
        reader.take(1)
        for _ in range(reader.number(4)):
            kind = reader.number()
            # Their packages differ between versions.
            name = reader.types[kind].name.rpartition(".")[2]
            for _ in range(reader.number(4)):
                key, value = reader.number(), reader.value(kind)
                if name in _POOLS:
                    self._pools[name][key] = value
