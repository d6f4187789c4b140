"""The jitdump file format: one scan finds the records, and each is read only when wanted."""

from __future__ import annotations

import mmap
import struct
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from profviewer.errors import ProfileError
from profviewer.symbols.base import Symbol
from profviewer.symbols.binary.base import reading
from profviewer.symbols.binary.elf_sections import arch_name
from profviewer.system.storage import open_regular

MAX_BYTES = 64 << 30
_ORDERS = {b"DTiJ": "<", b"JiTD": ">"}
_V8_PADDING = 0xDEADBEEF
_HEADER_BYTES, _RECORD_HEADER_BYTES, _LOAD_BYTES, _LINES_BYTES = 40, 16, 56, 32
_LOAD, _MOVE, _DEBUG_INFO = 0, 1, 2
_MOVE_BYTES = 64
_COUNTS_CYCLES = 1  # a flag of the header
_MAX_NAME_BYTES = 1 << 16


class Load(NamedTuple):
    """A JIT_CODE_LOAD record: the machine code of one compiled function."""

    address: int  # the sum of the sizes of all earlier loads
    size: int
    load_address: int  # where it ran
    name: str
    offset: int  # of its code in the file
    lines_offset: int  # of its line record; 0 for none
    lines_size: int

    @property
    def symbol(self) -> Symbol:
        return Symbol(self.address, self.size, self.name)


class LineRecord(NamedTuple):
    """A JIT_CODE_DEBUG_INFO record, with its entries still as bytes."""

    base: int
    count: int  # type: ignore[assignment]  # of entries
    data: bytes
    order: str


class DumpFile:
    """An open jitdump, from which records are read. Thread-safe."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        with reading(self.path):
            self._file = open_regular(path, MAX_BYTES)
        try:
            self._read_header()
        except ProfileError:
            self.close()
            raise

    def _read_header(self) -> None:
        with reading(self.path):
            header = self._file.read(_HEADER_BYTES)
        if len(header) < _HEADER_BYTES or header[:4] not in _ORDERS:
            raise ProfileError(f"{self.path}: not a jitdump file")
        self._order = _ORDERS[header[:4]]
        self._start, machine, padding, pid, time, flags = struct.unpack_from(
            f"{self._order}4I2Q", header, 8
        )
        if self._start < _HEADER_BYTES:
            raise ProfileError(f"{self.path}: the jitdump's header is damaged")
        self.arch = arch_name(machine)
        self.by_v8 = padding == _V8_PADDING
        self.created, self.counts_cycles = time, bool(flags & _COUNTS_CYCLES)
        self.id = b"JITD" + struct.pack("<IQI", pid, time, machine)

    def scan(self) -> tuple[list[Load], bool]:
        """Return the loads, and whether the file ends in a broken record."""
        with reading(self.path), mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            record_header = struct.Struct(f"{self._order}II").unpack_from
            load_fields = struct.Struct(f"{self._order}QQ").unpack_from
            loads: list[Load] = []
            at, end, address, lines = self._start, len(data), 0, (0, 0)
            while at + _RECORD_HEADER_BYTES <= end:
                kind, size = record_header(data, at)
                if (
                    size < (_LOAD_BYTES if kind == _LOAD else _RECORD_HEADER_BYTES)
                    or at + size > end
                ):
                    break
                if kind == _DEBUG_INFO and size >= _LINES_BYTES:
                    lines = at, size
                elif kind == _LOAD:
                    load_address, code_size = load_fields(data, at + 32)
                    name_at = at + _LOAD_BYTES
                    name_end = data.find(b"\0", name_at, at + size)
                    # Later addresses are sums of sizes, so nothing after a wrong one can be used.
                    if name_end < 0 or name_end + 1 + code_size > at + size:
                        break
                    name = data[name_at : min(name_end, name_at + _MAX_NAME_BYTES)]
                    text = name.decode(errors="replace")
                    loads.append(Load(address, code_size, load_address, text, name_end + 1, *lines))
                    address, lines = address + code_size, (0, 0)
                at += size
        return loads, at != end

    def placements(self) -> Iterator[tuple[int, int, Load]]:
        """Yield the time at which code was loaded or moved, its address then, and its load."""
        loads, by_index = iter(self.scan()[0]), {}
        with reading(self.path), mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            at, record_header = self._start, struct.Struct(f"{self._order}IIQ").unpack_from
            while at + _RECORD_HEADER_BYTES <= len(data):
                kind, size, time = record_header(data, at)
                if size < _RECORD_HEADER_BYTES or at + size > len(data):
                    return
                if kind == _LOAD:
                    if (load := next(loads, None)) is None:
                        return
                    by_index[data[at + 48 : at + _LOAD_BYTES]] = load
                    yield time, load.load_address, load
                elif kind == _MOVE and size >= _MOVE_BYTES:
                    address, index = struct.unpack_from(f"{self._order}Q8x8s", data, at + 40)
                    if index in by_index:
                        yield time, address, by_index[index]
                at += size

    def code(self, load: Load) -> bytes:
        return self._read(load.offset, load.size)

    def line_record(self, load: Load) -> LineRecord | None:
        if not load.lines_offset:
            return None
        data = self._read(load.lines_offset, load.lines_size)
        base, count = struct.unpack_from(f"{self._order}QQ", data, _RECORD_HEADER_BYTES)
        return LineRecord(base, count, data[_LINES_BYTES:], self._order)

    def _read(self, offset: int, size: int) -> bytes:
        with self._lock, reading(self.path):
            self._file.seek(offset)
            data = self._file.read(size)
        if len(data) != size:
            raise ProfileError(f"{self.path}: the jitdump was cut short while it was open")
        return data

    def close(self) -> None:
        self._file.close()
