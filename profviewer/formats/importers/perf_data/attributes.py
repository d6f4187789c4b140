"""The recorded events: what each counts, and which fields its records have."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntFlag

import numpy as np

from profviewer.formats.importers.perf_data.fields import Data, damaged, numbers
from profviewer.model.table import NONE, Ints


class Has(IntFlag):
    """The fields of a sample: `PERF_SAMPLE_*`."""

    IP = 1 << 0
    TID = 1 << 1
    TIME = 1 << 2
    ADDR = 1 << 3
    READ = 1 << 4
    CHAIN = 1 << 5
    ID = 1 << 6
    CPU = 1 << 7
    PERIOD = 1 << 8
    STREAM_ID = 1 << 9
    RAW = 1 << 10
    BRANCHES = 1 << 11
    REGISTERS = 1 << 12
    STACK = 1 << 13
    IDENTIFIER = 1 << 16


SAMPLE_HEAD = (
    Has.IDENTIFIER,
    Has.IP,
    Has.TID,
    Has.TIME,
    Has.ADDR,
    Has.ID,
    Has.STREAM_ID,
    Has.CPU,
    Has.PERIOD,
)
"""The fields with which a sample starts, a word each."""
TRAILER = (Has.TID, Has.TIME, Has.ID, Has.STREAM_ID, Has.CPU, Has.IDENTIFIER)
"""The fields with which the kernel's other records end."""

SMALLEST = 64
_ATTRIBUTE = struct.Struct("<I4xQQQQQ24xQQIi")
_CLOCK_MONOTONIC = 1
_NAMES = {
    0: "cycles instructions cache-references cache-misses branches branch-misses bus-cycles "
    "stalled-cycles-frontend stalled-cycles-backend ref-cycles",
    1: "cpu-clock task-clock page-faults context-switches cpu-migrations minor-faults "
    "major-faults alignment-faults emulation-faults dummy bpf-output cgroup-switches",
}
_CACHES = ("L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node")
_ACCESSES = ("loads", "stores", "prefetches"), ("load-misses", "store-misses", "prefetch-misses")


@dataclass(eq=False, repr=False)
class Event:
    """One `perf_event_attr`."""

    name: str
    fields: int  # of Has
    period: int  # 0 if the kernel adjusts it
    frequency: int
    read_format: int
    branch_format: int
    register_mask: int
    is_inherited: bool
    defers_chains: bool
    has_trailer: bool
    is_monotonic: bool  # its times are by CLOCK_MONOTONIC

    @classmethod
    def parse(cls, raw: bytes) -> Event:
        """Fields that an older kernel lacks are 0."""
        kind, config, rate, fields, read_format, flags, branches, registers, _, clock = (
            _ATTRIBUTE.unpack_from(raw.ljust(_ATTRIBUTE.size, b"\0"))
        )
        by_frequency = flags >> 10 & 1
        return cls(
            name=_name(kind, config, flags),
            fields=fields,
            period=0 if by_frequency else rate,
            frequency=rate if by_frequency else 0,
            read_format=read_format,
            branch_format=branches,
            register_mask=registers,
            is_inherited=bool(flags >> 1 & 1),
            defers_chains=bool(flags >> 38 & 1),
            has_trailer=bool(flags >> 18 & 1),
            is_monotonic=bool(flags >> 25 & 1) and clock == _CLOCK_MONOTONIC,
        )

    def has(self, field: Has) -> bool:
        return bool(self.fields & field.value)

    def offsets(self, order: Sequence[Has]) -> dict[Has, int]:
        """Return where each of these fields is, counted from the first."""
        return {field: 8 * place for place, field in enumerate(filter(self.has, order))}

    @property
    def trailer(self) -> dict[Has, int]:
        """Where each field of the trailer is, counted from the record's end."""
        offsets = self.offsets(TRAILER) if self.has_trailer else {}
        return {field: offset - 8 * len(offsets) for field, offset in offsets.items()}


def _name(kind: int, config: int, flags: int) -> str:
    """Name an event as perf does, for a file that ends before the names."""
    low = config & 0xFFFFFFFF  # the rest picks a kind of core
    cache, access, result = low & 0xFF, low >> 8 & 0xFF, low >> 16
    if low < len(names := _NAMES.get(kind, "").split()):
        name = names[low]
    elif kind == 3 and cache < len(_CACHES) and access < 3 and result < 2:
        name = f"{_CACHES[cache]}-{_ACCESSES[result][access]}"
    else:
        name = {2: f"tracepoint-{config}", 4: f"r{config:x}"}.get(kind, f"event-{kind}-{config:x}")
    return name + {1: ":k", 2: ":u"}.get(flags >> 4 & 3, "")


class Events:
    """A file's events. A record names its event by one of that event's ids."""

    def __init__(self) -> None:
        self.all: list[Event] = []
        self._by_id = {0: 0}  # records that perf makes up have no id

    def add(self, event: Event, ids: Sequence[int]) -> None:
        if self.all and _id_offsets(event) != _id_offsets(self.all[0]):
            raise damaged("its events keep their ids in different places")
        self._by_id.update(dict.fromkeys(ids, len(self.all)))
        self.all.append(event)

    def rename(self, id: int, name: str) -> None:
        if name and self.all and id in self._by_id:
            self.all[self._by_id[id]].name = name

    def of_ids(self, ids: Ints) -> Ints:
        """Return each id's event, or NONE."""
        distinct, rows = np.unique(ids, return_inverse=True)
        return np.array([self._by_id.get(id, NONE) for id in distinct.tolist()], np.int32)[rows]

    def of_samples(self, data: Data, starts: Ints, ends: Ints) -> Ints:
        if not self.all:
            raise damaged("it has samples, and no description of their event")
        if len(self.all) == 1:
            return np.zeros(len(starts), np.int32)
        if (offset := _id_offsets(self.all[0])[0]) is None:
            raise damaged("it has several events, and its samples do not say which is theirs")
        if (starts + offset + 8 > ends).any():
            raise damaged("a sample is too short for its fields")
        return self.of_ids(numbers(data, starts + offset))

    def of_others(self, data: Data, starts: Ints, ends: Ints) -> Ints:
        """Return the event whose trailer each record has."""
        if not self.all:
            raise damaged("it has records, and no description of their event")
        offset = _id_offsets(self.all[0])[1]
        if len(self.all) == 1 or offset is None:
            return np.zeros(len(starts), np.int32)
        return self.of_ids(numbers(data, np.maximum(ends + offset, starts - 8))).clip(0)


def _id_offsets(event: Event) -> tuple[int | None, int | None]:
    field = Has.IDENTIFIER if event.has(Has.IDENTIFIER) else Has.ID
    return event.offsets(SAMPLE_HEAD).get(field), event.trailer.get(field)
