"""The kernel's records other than samples: mappings, tasks, context switches and losses."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from profviewer.formats.importers import values
from profviewer.formats.importers.perf_data.attributes import Events, Has
from profviewer.formats.importers.perf_data.chains import CONTEXT_OF_MODE, USER, ChainContext
from profviewer.formats.importers.perf_data.fields import (
    RecordFields,
    damaged,
    numbers,
    text,
    times,
)
from profviewer.formats.importers.perf_data.records import RecordBlock, RecordKind
from profviewer.model.code_files import MappedFile
from profviewer.model.table import Bools, Ints

# Bits of a record's `misc`, whose meaning depends on its kind.
_DATA_MAPPING = _EXEC = _FOUND_RUNNING = _SWITCH_OUT = 1 << 13
_HAS_BUILD_ID = _PREEMPTED = 1 << 14
_FILTERED = 1 << 15
_UNREGISTER = 1
_SWITCHES = (RecordKind.SWITCH, RecordKind.SWITCH_CPU_WIDE)
_READ = (
    *(RecordKind.MMAP, RecordKind.MMAP2, RecordKind.COMM, RecordKind.FORK, RecordKind.EXIT),
    *(RecordKind.LOST, RecordKind.LOST_SAMPLES, RecordKind.KSYMBOL, RecordKind.DEFERRED_CHAIN),
)


class Mapping(NamedTuple):
    time: int
    pid: int
    start: int
    file: MappedFile


class TaskNaming(NamedTuple):
    time: int
    pid: int
    tid: int
    name: str
    is_exec: bool


class TaskFork(NamedTuple):
    time: int
    pid: int
    tid: int
    parent_pid: int
    parent_tid: int
    was_running: bool  # before the recording began, so its mappings are listed and not inherited


class Exit(NamedTuple):
    time: int
    pid: int
    tid: int


Change = Mapping | TaskNaming | TaskFork | Exit


class Switches(NamedTuple):
    """A row for each time that a thread left a CPU or got one."""

    time: Ints
    pid: Ints
    tid: Ints
    is_out: Bools
    is_preempted: Bools


@dataclass(eq=False, repr=False)
class SideBand:
    """What these records say, in the file's order."""

    changes: list[Change] = field(default_factory=list)
    kernel_mappings: list[Mapping] = field(default_factory=list)
    kernel_code: list[tuple[int, int, str]] = field(default_factory=list)  # start, size, name
    switches: list[Switches] = field(default_factory=list)
    deferred: dict[bytes, bytes] = field(default_factory=dict)  # the user's chains, by cookie
    lost: Counter[RecordKind] = field(default_factory=Counter)

    def add(self, block: RecordBlock, events: Events, first: int) -> None:
        """`first` is the place of the block's first record in the file."""
        rows = block.rows(*_READ, *_SWITCHES)
        if not len(rows):
            return
        time, task, ends = _trailers(block, rows, events, first + rows)
        is_switch = np.isin(block.kind[rows], _SWITCHES)
        if is_switch.any():
            misc, task = block.misc[rows[is_switch]], task[is_switch]
            pid, tid = task.astype(np.int32), (task >> 32).astype(np.int32)
            self.switches.append(
                Switches(time[is_switch], pid, tid, misc & _SWITCH_OUT > 0, misc & _PREEMPTED > 0)
            )
        columns = block.kind[rows], block.misc[rows], time, block.start[rows], ends
        for kind, misc, when, start, end in zip(
            *(column[~is_switch].tolist() for column in columns), strict=True
        ):
            fields = RecordFields(block.data[start:end], f"a record of type {kind}")
            self._add(RecordKind(kind), misc, when, fields)

    def _add(self, kind: RecordKind, misc: int, time: int, fields: RecordFields) -> None:
        match kind:
            case RecordKind.MMAP | RecordKind.MMAP2:
                mapping, context = (
                    _mapping(kind, misc, time, fields),
                    CONTEXT_OF_MODE.item(misc & 7),
                )
                if context == ChainContext.KERNEL:
                    self.kernel_mappings.append(mapping)
                elif context == ChainContext.USER and not misc & _DATA_MAPPING:
                    self.changes.append(mapping)
            case RecordKind.COMM:
                pid, tid = fields.unpack("ii")
                self.changes.append(
                    TaskNaming(time, pid, tid, text(fields.rest()), misc & _EXEC > 0)
                )
            case RecordKind.FORK:
                pid, ppid, tid, ptid = fields.unpack("4i")
                self.changes.append(TaskFork(time, pid, tid, ppid, ptid, misc & _FOUND_RUNNING > 0))
            case RecordKind.EXIT:
                self.changes.append(Exit(time, *fields.unpack("i4xi")))
            case RecordKind.LOST:
                self.lost[kind] += fields.unpack("8xQ")[0]
            case RecordKind.LOST_SAMPLES if not misc & _FILTERED:
                self.lost[kind] += fields.unpack("Q")[0]
            case RecordKind.KSYMBOL:
                start, size, flags = fields.unpack("QI2xH")
                if not flags & _UNREGISTER:
                    self.kernel_code.append((start, size, text(fields.rest())))
            case RecordKind.DEFERRED_CHAIN:
                cookie, count = fields.unpack("8sQ")
                self.deferred[cookie] = USER + fields.take(8 * count)


def _trailers(
    block: RecordBlock, rows: Ints, events: Events, order: Ints
) -> tuple[Ints, Ints, Ints]:
    """Return each record's time, its pid and tid as one word, and where its own fields end."""
    starts, ends = block.start[rows], block.end[rows]
    event = events.of_others(block.data, starts, ends)
    time, task = order.copy(), np.zeros(len(rows), np.uint64)
    for own in values.rows_by_key(event):
        described = events.all[event[own[0]]]
        trailer, end = described.trailer, ends[own]
        ends[own] -= 8 * len(trailer)
        if (ends[own] < starts[own]).any():
            raise damaged("a record is too short for its fields")
        if Has.TIME in trailer:
            time[own] = times(block.data, end + trailer[Has.TIME])
        elif described.has(Has.TIME):
            time[own] = 0
        if Has.TID in trailer:
            task[own] = numbers(block.data, end + trailer[Has.TID])
    return time, task, ends


def _mapping(kind: RecordKind, misc: int, time: int, fields: RecordFields) -> Mapping:
    pid, start, size, offset = fields.unpack("i4x3Q")
    build_id, inode, generation = "", 0, 0
    if kind == RecordKind.MMAP2 and misc & _HAS_BUILD_ID:
        length, raw = fields.unpack("B3x20s8x")
        build_id = raw[:length].hex()
    elif kind == RecordKind.MMAP2:
        inode, generation = fields.unpack("8xQQ8x")
    size = min(size, 2**64 - 1 - start)
    file = MappedFile(text(fields.rest()), build_id, inode, generation, offset, size)
    return Mapping(time, pid, start, file)
