"""Finds the records of a perf.data, a block at a time, so that memory does not grow with it."""

from __future__ import annotations

import mmap
import struct
import sys
from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from profviewer.formats.importers.perf_data.attributes import Has
from profviewer.formats.importers.perf_data.fields import Data, damaged, numbers
from profviewer.formats.importers.perf_data.header import FileHeader
from profviewer.formats.unpack import too_large
from profviewer.model.table import Ints
from profviewer.system.progress import Progress


class RecordKind(IntEnum):
    """`PERF_RECORD_*`. From 64 on they are perf's own, and not the kernel's."""

    MMAP = 1
    LOST = 2
    COMM = 3
    EXIT = 4
    THROTTLE = 5
    FORK = 7
    SAMPLE = 9
    MMAP2 = 10
    LOST_SAMPLES = 13
    SWITCH = 14
    SWITCH_CPU_WIDE = 15
    KSYMBOL = 17
    DEFERRED_CHAIN = 22
    ATTRIBUTE = 64
    TRACING_DATA = 66
    BUILD_ID = 67
    AUXTRACE = 71
    EVENT_UPDATE = 78
    FEATURE = 80
    COMPRESSED = 81
    COMPRESSED2 = 83


BLOCK_BYTES = 8 << 20
_KEPT_BYTES = 32 << 20  # a smaller file stays mapped, since a second pass may follow
_LARGE_BLOCK = 4  # times that, where samples hold stacks, so that enough are unwound together
_HEAD = struct.Struct("<I2xH")
_SAMPLE = RecordKind.SAMPLE.value
_SMALL_SAMPLE = 1024  # larger ones are quicker to step through than to search
_LAST_KIND = 127  # far beyond those in use
# The data of these follows the record, and the first field is its length.
_FOLLOWED = {RecordKind.TRACING_DATA: 4, RecordKind.AUXTRACE: 8}
# Copies of a stack differ little, and shrink several hundred times. But each record has a time
# of its own, which no compression removes.
_MOST_GROWTH, _MOST_RECORDS_A_BYTE, _SPARE_RECORDS = 2000, 2, 100_000


class RecordBlock(NamedTuple):
    """Some records, in the file's order."""

    data: Data
    kind: Ints
    misc: Ints
    start: Ints  # of each record's body, in `data`
    end: Ints

    def rows(self, *kinds: RecordKind) -> Ints:
        return np.flatnonzero(np.isin(self.kind, kinds))

    def body(self, row: int) -> bytes:
        return self.data[self.start.item(row) : self.end.item(row)]


def blocks(
    data: Data, header: FileHeader, max_bytes: int, progress: Progress, phase: str
) -> Iterator[RecordBlock]:
    """Yield all records, compressed ones too. Marks the header if the last is cut short."""
    packed = _Compressed(max(max_bytes // 8, len(data) * _MOST_GROWTH), len(data))
    has_stacks = any(event.has(Has.STACK) for event in header.events.all)
    at, size, is_last = header.start, BLOCK_BYTES * (_LARGE_BLOCK if has_stacks else 1), False
    while not is_last:
        progress(phase, at / len(data))
        first, stop = at, at + size
        block, at = _walk(data, at, stop, header.end)
        is_last = at < stop
        size = BLOCK_BYTES * (_LARGE_BLOCK if at - first > _SMALL_SAMPLE * len(block.kind) else 1)
        yield block
        yield from packed.blocks(block, progress)
        _release(data, first, at)
    if at < header.end and header.has_known_end:
        raise damaged(f"the record at byte {at:,} runs past the end of the records")
    header.is_cut |= at < header.end or bool(packed.rest)


def _walk(data: Data, at: int, stop: int, end: int) -> tuple[RecordBlock, int]:
    """Return the whole records that start before `stop`, and where the next starts."""
    starts: list[int] = []
    parts: list[Ints] = []
    stop, runs = min(stop, end - 7), None
    # Each record's place follows from the one before, so numpy can only offer shortcuts.
    while at < stop:
        kind, size = _HEAD.unpack_from(data, at)
        if size < 8 or not 0 < kind < 64:
            size = _unusual_size(data, at, kind, size)
        if at + size > end:
            break
        if kind == _SAMPLE and size < _SMALL_SAMPLE:
            runs = runs or _Runs(data, at, stop)
            if len(run := runs.starting(at)) > 1:
                parts += np.array(starts, np.int64), run[:-1]
                starts, at = [], run.item(-1)
                continue
        starts.append(at)
        at += size
    offsets = np.concatenate([*parts, np.array(starts, np.int64)])
    words = numbers(data, offsets)
    kinds, misc = words.astype(np.uint8), (words >> 32).astype(np.uint16)
    return RecordBlock(data, kinds, misc, offsets + 8, offsets + (words >> 48).astype(np.int64)), at


class _Runs:
    """The words, from `start` on, that look like the head of a kernel's record.

    Where each one's size leads to the next, all are records if the first is.
    """

    def __init__(self, data: Data, start: int, stop: int) -> None:
        words = np.frombuffer(data, "<u8", (stop - start + 7) // 8, start)
        rows = np.flatnonzero(words.view("<u4")[::2] < 64)
        rows = rows[(words[rows] >> 48 >= 8) & (words[rows] & 63 > 0)]
        self._starts = start + 8 * rows
        ends = self._starts + (words[rows] >> 48).astype(np.int64)
        self._lasts = np.append(np.flatnonzero(ends[:-1] != self._starts[1:]), len(rows) - 1)

    def starting(self, at: int) -> Ints:
        first = self._starts.searchsorted(at)
        if first == len(self._starts) or self._starts[first] != at:
            return self._starts[:0]
        return self._starts[first : self._lasts[self._lasts.searchsorted(first)] + 1]


def _unusual_size(data: Data, at: int, kind: int, size: int) -> int:
    if size < 8 or not 0 < kind <= _LAST_KIND:
        raise damaged(f"there is no record at byte {at:,}, but type {kind} and size {size}")
    if kind in _FOLLOWED:
        return size + int.from_bytes(data[at + 8 : at + 8 + _FOLLOWED[RecordKind(kind)]], "little")
    return size


def _release(data: Data, start: int, end: int) -> None:
    """Take pages that have been read out of this process's memory."""
    is_large = len(data) > _KEPT_BYTES and start < end
    if is_large and isinstance(data, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        start -= start % mmap.PAGESIZE
        data.madvise(mmap.MADV_DONTNEED, start, end - start)


class _Compressed:
    """The records of `perf record -z`: one zstd stream, which is cut without regard to them."""

    def __init__(self, max_bytes: int, file_size: int) -> None:
        self._max_bytes = self._bytes_left = max_bytes
        self._records_left = _SPARE_RECORDS + _MOST_RECORDS_A_BYTE * file_size
        self._stream: Any = None
        self.rest = b""  # the start of a record

    def blocks(self, outer: RecordBlock, progress: Progress) -> Iterator[RecordBlock]:
        rows = outer.rows(RecordKind.COMPRESSED, RecordKind.COMPRESSED2).tolist()
        if not rows:
            return
        pieces = (_payload(outer.kind.item(row), outer.body(row)) for row in rows)
        for chunk in self._unpacked(b"".join(pieces)):
            progress.check()
            data = self.rest + chunk
            block, at = _walk(data, 0, len(data), len(data))
            self.rest = data[at:]
            self._bytes_left -= len(chunk)
            self._records_left -= len(block.kind)
            if self._bytes_left < 0:
                raise too_large(self._max_bytes)
            if self._records_left < 0 or len(self.rest) > BLOCK_BYTES:
                raise damaged("its compressed records are not such as perf writes")
            yield block

    def _unpacked(self, packed: bytes) -> Iterator[bytes]:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        self._stream = self._stream or zstd.ZstdDecompressor()
        # The decompressor copies the input that is left at each frame's end, so it gets little.
        step, gathered = 1 << 16, bytearray()
        for at in range(0, len(packed), step):
            piece = packed[at : at + step]
            while piece or not self._stream.needs_input:
                try:
                    gathered += self._stream.decompress(piece, BLOCK_BYTES // 2)
                except zstd.ZstdError as error:
                    raise damaged(f"its compressed records cannot be unpacked ({error})") from error
                piece = b""
                if self._stream.eof:
                    piece, self._stream = self._stream.unused_data, zstd.ZstdDecompressor()
                if len(gathered) >= 2 * BLOCK_BYTES:
                    yield bytes(gathered)
                    gathered.clear()
        if gathered:
            yield bytes(gathered)


def _payload(kind: int, body: bytes) -> bytes:
    if kind == RecordKind.COMPRESSED:
        return body
    size = int.from_bytes(body[:8], "little")
    if 8 + size > len(body):
        raise damaged("a compressed record is too short for what it holds")
    return body[8 : 8 + size]
