"""A whole profile: shared tables, threads and counters."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from typing import Any

import numpy as np

from profviewer.frozen import frozen
from profviewer.model.record import Record
from profviewer.model.table import Ints
from profviewer.model.tables import (
    CounterSamples,
    Frames,
    Funcs,
    Locations,
    Markers,
    NativeSymbols,
    Resources,
    Samples,
    Sources,
    Stacks,
)
from profviewer.system.texts import Texts

MICROSECOND = 1e-3
"""A range that is saved must reach this far past the last sample, or that would not count."""

LINES_NOTE = "profviewerLinesNote"
"""In `Meta.extra`: why the recorded lines may be off, to show beside the source."""

Json = Mapping[str, Any]


@frozen(eq=False, kw_only=True)
class _Extensible(Record):
    extra: Json = field(default_factory=dict)
    """Keys of the processed format that we do not interpret, under their names there."""


@frozen()
class Lib:
    """One build of a binary, or one jitdump. Missing text is empty."""

    name: str
    path: str = ""
    debug_name: str = ""
    debug_path: str = ""
    debug_id: str = ""  # the Breakpad id
    code_id: str = ""
    arch: str = ""
    extra: Json = field(default_factory=dict, compare=False)

    @property
    def key(self) -> str:
        """The lib's identity. Without an id, only the path can tell two libs apart."""
        identity = self.debug_id if self.debug_id.strip("0") else self.code_id or self.path
        return f"{self.debug_name or self.name}/{identity}"


@frozen()
class Category(Record):
    """A kind of work, such as Layout or Kernel, which colours the frames that have it."""

    name: str
    color: str = "grey"
    subcategories: tuple[str, ...] = ("Other",)
    extra: Json = field(default_factory=dict, compare=False)


@frozen(eq=False, kw_only=True)
class Meta(_Extensible):
    """What holds for the whole recording."""

    interval: float = 1.0
    start_time: float = 0.0  # Unix time of the profile's zero, in milliseconds
    product: str = ""
    recorded_range: tuple[float, float] | None = None  # samples outside it do not count
    time_unit: str = "ms"  # or "bytes"
    cpu_unit: str | None = None  # of Samples.cpu: "ns", "µs" or "variable CPU cycles"
    symbolicated: bool = True
    visible_threads: tuple[int, ...] | None = None
    selected_threads: tuple[int, ...] | None = None
    keep_thread_order: bool = False
    marker_schemas: Sequence[Json] = ()  # shaped as in the newest processed format


@frozen(eq=False, kw_only=True)
class Thread(_Extensible):
    """One thread's samples, allocations and markers. Its stacks are the profile's."""

    name: str
    pid: str = "0"
    tid: str | int = 0
    process_name: str = ""
    process_type: str = "default"
    is_main: bool = False
    start: float = 0.0
    end: float | None = None
    process_start: float = 0.0
    process_end: float | None = None
    samples: Samples = field(default_factory=Samples)  # of the default metric
    other_metrics: tuple[Samples, ...] = ()  # each has its own rows, as events do
    markers: Markers = field(default_factory=Markers)
    js_allocations: Samples | None = None
    native_allocations: Samples | None = None  # a free has a negative weight

    @property
    def sampled(self) -> tuple[Samples, ...]:
        """The table of each metric, the default first."""
        return self.samples, *self.other_metrics

    def weighted(self) -> list[Samples]:
        """Return the tables of samples, and then those of allocations."""
        allocations = (self.js_allocations, self.native_allocations)
        return [*self.sampled, *(table for table in allocations if table is not None)]

    def map_weighted(self, change: Callable[[Samples], Samples]) -> Thread:
        """Return the thread with `change` applied to each of `weighted`."""
        js, native = self.js_allocations, self.native_allocations
        return self.replace(
            samples=change(self.samples),
            other_metrics=tuple(map(change, self.other_metrics)),
            js_allocations=None if js is None else change(js),
            native_allocations=None if native is None else change(native),
        )


@frozen(eq=False, kw_only=True)
class Counter(_Extensible):
    """A quantity of one process over time, such as its memory."""

    name: str
    category: str = ""
    description: str = ""
    pid: str = "0"
    thread: int = 0  # its process's main thread
    display: Json = field(default_factory=dict)  # shaped as in the newest processed format
    samples: CounterSamples = field(default_factory=CounterSamples)


@frozen(eq=False, kw_only=True)
class Profile(_Extensible):
    """Immutable: symbolication and every other change make a new one that shares arrays."""

    format: str = "processed"
    version: int | None = None
    meta: Meta = field(default_factory=Meta)
    strings: Sequence[str] = ()  # may hold one text twice
    categories: tuple[Category, ...] = (Category("Other"),)
    libs: tuple[Lib, ...] = ()
    resources: Resources = field(default_factory=Resources)
    sources: Sources = field(default_factory=Sources)
    locations: Locations = field(default_factory=Locations)
    native_symbols: NativeSymbols = field(default_factory=NativeSymbols)
    funcs: Funcs = field(default_factory=Funcs)
    frames: Frames = field(default_factory=Frames)
    stacks: Stacks = field(default_factory=Stacks)
    threads: tuple[Thread, ...] = ()
    counters: tuple[Counter, ...] = ()
    packed: Mapping[str, Json] = field(default_factory=dict)
    """Symbols and code that travel in the file, by `Lib.key`. Only `symbols` looks inside."""
    warnings: tuple[str, ...] = ()
    """What the reader skipped or repaired, for the user's eyes."""

    @property
    def default_category(self) -> int:
        return next(i for i, category in enumerate(self.categories) if category.color == "grey")

    @property
    def is_from_perf(self) -> bool:
        """Whether perf or simpleperf recorded it. A saved profile has lost its format, not this."""
        return self.meta.product == "perf" or self.format.startswith(("perf", "simpleperf"))

    @property
    def is_call_graph(self) -> bool:
        """Whether it holds sums for each function and call, and so no order of events."""
        return any(thread.samples.call_cost is not None for thread in self.threads)

    @property
    def lacks_stacks(self) -> bool:
        """Whether it holds pairs of caller and callee in place of whole stacks."""
        return any(thread.samples.total is not None for thread in self.threads)

    def full_range(self, least_interval: float = 0.0) -> tuple[float, float]:
        """Return the recorded range, or else a half-open one that takes in all that happened."""
        if self.meta.recorded_range is not None:
            return self.meta.recorded_range
        edges = [t.time[[0, -1]] for thread in self.threads for t in thread.weighted() if len(t)]
        marked = [thread.markers for thread in self.threads if not len(thread.samples)]
        times = np.concatenate([[], *edges, *(m.start for m in marked), *(m.end for m in marked)])
        if not len(times := times[np.isfinite(times)]):
            return 0.0, 0.0
        return float(times.min()), float(times.max()) + max(self.meta.interval, least_interval)

    def map_bounded(self, change: Callable[[Samples], Samples]) -> Profile:
        """Change each table that the recorded range binds: all but those of other metrics."""
        threads = (
            t.map_weighted(change).replace(other_metrics=t.other_metrics) for t in self.threads
        )
        return self.replace(threads=tuple(threads))

    @functools.cached_property
    def func_names(self) -> Texts:
        return Texts(self.texts(self.funcs.name))

    def texts(self, rows: Ints) -> list[str]:
        return list(map(self.strings.__getitem__, rows.tolist()))

    def text(self, index: int) -> str | None:
        return None if index < 0 else self.strings[index]

    def func_name(self, func: int) -> str:
        return self.strings[self.funcs.name.item(func)]

    def func_resource(self, func: int) -> str | None:
        resource = self.funcs.resource.item(func)
        return None if resource < 0 else self.strings[self.resources.name.item(resource)]

    def func_file(self, func: int) -> str | None:
        return self.source_path(self.funcs.source.item(func))

    def source_path(self, source: int) -> str | None:
        return None if source < 0 else self.strings[self.sources.path.item(source)]
