"""Where the fields of samples are. Each event has its own layout, and some fields vary in size."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from profviewer.formats.importers import values
from profviewer.formats.importers.perf_data.attributes import SAMPLE_HEAD, Event, Events, Has
from profviewer.formats.importers.perf_data.fields import damaged, numbers
from profviewer.formats.importers.perf_data.records import RecordBlock, RecordKind
from profviewer.model.table import Ints

# PERF_FORMAT_*
_TIME_ENABLED, _TIME_RUNNING, _ID, _GROUP, _LOST = 1, 2, 4, 8, 16
# PERF_SAMPLE_BRANCH_*
_HARDWARE_INDEX, _COUNTERS = 1 << 17, 1 << 19


class Items(NamedTuple):
    """A list in each sample."""

    start: Ints
    length: Ints
    stride: int  # bytes from one item to the next


class Layout:
    """The fields of some samples of one event, all checked to lie inside their records."""

    def __init__(self, block: RecordBlock, rows: Ints, event: Event) -> None:
        self.data, self.event = block.data, event
        self.misc = block.misc[rows]
        self._start, self._end = block.start[rows], block.end[rows]
        self._head = event.offsets(SAMPLE_HEAD)
        self._at = self._start
        self._skip(8 * len(self._head))
        none = Items(self._at, np.zeros(len(rows), np.int64), 8)
        self.id_offset = 0  # from a counter's value to its id; 0 if it has none
        self.counters = self._counters() if event.has(Has.READ) else none
        self.chain = self._items(self._number(), 8) if event.has(Has.CHAIN) else none
        if event.has(Has.RAW):
            self._items(self._number("<u4"), 1)
        self.branches = self._branches() if event.has(Has.BRANCHES) else none
        self.abi = self._number() if event.has(Has.REGISTERS) else none.length
        self.registers = self._items((self.abi != 0) * event.register_mask.bit_count(), 8)
        self.dump_size, self.stack = none.length, none
        if event.has(Has.STACK):
            self.stack = self._stack()

    def offsets(self, field: Has) -> Ints:
        return self._start + self._head[field]

    def column(self, field: Has, otherwise: int = 0) -> Ints:
        if field not in self._head:
            return np.full(len(self._start), otherwise, np.uint64)
        return numbers(self.data, self.offsets(field))

    def _skip(self, size: Ints | int) -> Ints:
        at, self._at = self._at, self._at + size
        if (self._at > self._end).any():
            raise damaged(f"a sample of {self.event.name} is too short for its fields")
        return at

    def _number(self, dtype: str = "<u8") -> Ints:
        """Read a count. One that no record has room for stays so, and cannot overflow."""
        found = numbers(self.data, self._skip(np.dtype(dtype).itemsize), dtype)
        return np.minimum(found, 1 << 16).astype(np.int64)

    def _items(self, count: Ints, stride: int) -> Items:
        return Items(self._skip(count * stride), count, stride)

    def _counters(self) -> Items:
        form = self.event.read_format
        clocks = 8 * (form & (_TIME_ENABLED | _TIME_RUNNING)).bit_count()
        size = 8 + 8 * (form & (_ID | _LOST)).bit_count()
        if not form & _GROUP:
            self.id_offset = 8 + clocks if form & _ID else 0
            return self._items(np.ones(len(self._at), np.int64), size + clocks)
        self.id_offset = 8 if form & _ID else 0
        count = self._number()
        self._skip(clocks)
        return self._items(count, size)

    def _branches(self) -> Items:
        form, count = self.event.branch_format, self._number()
        self._skip(8 * bool(form & _HARDWARE_INDEX))
        branches = self._items(count, 24)
        self._skip(8 * count * bool(form & _COUNTERS))
        return branches

    def _stack(self) -> Items:
        self.dump_size = self._number()
        start = self._skip(self.dump_size)
        has_dump = self.dump_size > 0
        filled = numbers(self.data, np.where(has_dump, self._skip(8 * has_dump), start - 8))
        if (filled > self.dump_size.astype(np.uint64)).any():
            raise damaged("a sample claims more of the stack than it holds")
        return Items(start, filled.astype(np.int64), 1)


def layouts(block: RecordBlock, events: Events) -> Iterator[tuple[int, Layout, Ints]]:
    """Yield each event's number, its samples' layout, and their rows in the block.

    A sample with an id that no event has is left out.
    """
    rows = block.rows(RecordKind.SAMPLE)
    if not len(rows):
        return
    event = events.of_samples(block.data, block.start[rows], block.end[rows])
    for own in values.rows_by_key(event) if event.any() else [np.arange(len(rows))]:
        if (number := event.item(own[0])) >= 0:
            yield number, Layout(block, rows[own], events.all[number]), rows[own]
