"""What `simpleperf report-sample --protobuf` writes: length-prefixed records."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from profviewer.errors import ProfileError
from profviewer.formats.importers import events, libs, notes, values, weights
from profviewer.formats.importers.messages import message_class
from profviewer.formats.importers.stacks import flatten, stacks_of_paths
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import Interner, ProfileBuilder
from profviewer.model.profile import Category, Meta, Profile, Thread
from profviewer.model.table import NONE, Floats, Ints
from profviewer.model.tables import Samples
from profviewer.system.progress import Progress

_MESSAGES = {
    "Record": {
        1: "Sample sample",
        2: "Lost lost",
        3: "File file",
        4: "Thread thread",
        5: "Meta meta",
    },
    "Sample": {
        1: "uint64 time",
        2: "int32 thread_id",
        3: "repeated bytes callchain",  # Entry messages: each distinct one is parsed once
        4: "uint64 event_count",
        5: "uint32 event_type_id",
    },
    "Entry": {1: "uint64 vaddr_in_file", 2: "uint32 file_id", 3: "int32 symbol_id"},
    "Lost": {1: "uint64 sample_count", 2: "uint64 lost_count"},
    "File": {1: "uint32 id", 2: "bytes path", 3: "repeated bytes symbol"},
    "Thread": {1: "uint32 thread_id", 2: "uint32 process_id", 3: "bytes thread_name"},
    "Meta": {1: "repeated bytes event_type", 2: "bytes app_package_name"},
}
Record = message_class("Record", _MESSAGES)
Entry = message_class("Entry", _MESSAGES)

_CATEGORIES = (
    Category("Other"),
    Category("Native", "magenta"),
    Category("Java", "green"),
    Category("System", "yellow"),
    Category("Kernel", "orange"),
)
_OTHER, _NATIVE, _JAVA, _SYSTEM, _KERNEL = range(len(_CATEGORIES))
_JAVA_FILES = (".apk", ".dex", ".jar", ".oat", ".odex", ".vdex", "[JIT app cache]", "[JIT cache]")
_PLATFORM_PACKAGES = ("android", "com.android.", "dalvik.", "java", "kotlin", "libcore.")
_MOST_EVENTS = 1000
_HEADER = len(b"SIMPLEPERF") + 2


def read(data: bytes, options: ReadOptions, progress: Progress) -> Profile:
    try:
        return _read(data, options, progress)
    except DecodeError as error:
        raise ProfileError("a record of this simpleperf report is corrupt") from error


def _records(data: bytes, progress: Progress) -> Iterator[Any]:
    version = int.from_bytes(data[_HEADER - 2 : _HEADER], "little")
    if version != 1:
        raise ProfileError(f"this simpleperf report has version {version}; only version 1 is read")
    at = reported = _HEADER
    while True:
        start = at + 4
        at = start + int.from_bytes(data[at:start], "little")
        if at > len(data):
            # Threads and symbols come last, so the samples before the cut would have no names.
            raise ProfileError("this simpleperf report is cut short")
        if at == start:
            return
        if at > reported:
            progress("Reading samples", at / len(data))
            reported = at + (1 << 20)
        yield Record.FromString(data[start:at])


def _read(data: bytes, options: ReadOptions, progress: Progress) -> Profile:
    chains: Interner[tuple[int, ...]] = Interner()
    entries: Interner[bytes] = Interner()
    rows: list[tuple[int, ...]] = []
    files, threads, meta, lost = {}, {}, Record().meta, 0
    for record in _records(data, progress):
        if record.HasField("sample"):
            s = record.sample
            path = chains[tuple(map(entries.__getitem__, s.callchain))]
            rows.append((s.time, s.event_count, s.thread_id, path, s.event_type_id))
        elif record.HasField("file"):
            files[record.file.id] = record.file
        elif record.HasField("thread"):
            threads[record.thread.thread_id] = record.thread
        elif record.HasField("meta"):
            meta = record.meta
        lost += record.lost.lost_count
    columns = np.array(rows, np.float64).reshape(-1, 5).T
    (time, count), (tid, chain, kind) = columns[:2], columns[2:].astype(np.int64)
    stated = [events.event_name(_text(name)) for name in meta.event_type] or [events.UNNAMED]
    numbers: Interner[str] = Interner()
    event = numbers.number_all(stated)[
        values.indexes(kind.tolist(), len(stated), "the samples' events")
    ]
    names = list(numbers)
    wanted = options.sample_type and events.event_name(options.sample_type)
    default = names.index("cpu-clock") if "cpu-clock" in names else 0
    chosen = notes.choose_sample_type(names, wanted, default)
    builder = ProfileBuilder(_CATEGORIES)
    frames = _EntryFrames(builder, files, [Entry.FromString(entry) for entry in entries])
    stacks, of_chain = stacks_of_paths(*flatten([frames.path(path) for path in chains]))
    time, stack = time / 1e6, of_chain[chain]
    if len(names) > _MOST_EVENTS:
        raise ProfileError(f"this simpleperf report has {len(names):,} events, which is absurd")
    tables = [
        _table(name, time[own], stack[own], count[own])
        for index, name in enumerate(names)
        for own in [event == index]
    ]
    shares = {int(tid[s.last_row]): s for s in events.by_thread(tables, chosen, event, tid)}
    rows_of = {int(tid[own[0]]): own for own in values.rows_by_key(tid)}

    def thread(number: int) -> Thread:
        own = rows_of.get(number, event[:0])
        samples = shares[number].samples if len(own) else tables[chosen].take(own)
        if len(names) > 1:
            # Rows of the other events stay, without weight: they show when it was off the CPU.
            weight = np.zeros(len(own))
            weight[event[own] == chosen] = samples.weights()
            samples = samples.replace(time=time[own], stack=stack[own], weight=weight)
        known = threads.get(number, Record().thread)
        return Thread(
            name=_text(known.thread_name) or f"Thread {number}",
            pid=str(known.process_id),
            tid=number,
            is_main=known.process_id == number,
            samples=samples,
            other_metrics=shares[number].other_metrics if len(own) else (),
        )

    built = tuple(map(thread, {**threads, **rows_of}))
    return builder.build(
        format="simpleperf",
        version=1,
        meta=Meta(
            product=_text(meta.app_package_name) or "simpleperf",
            interval=values.typical_gap([each.samples.time for each in built]),
            keep_thread_order=True,
            extra=notes.sample_type_meta(names, chosen),
        ),
        stacks=stacks,
        threads=built,
        warnings=notes.other_events(names, chosen, options.sample_type)
        + ((f"simpleperf lost {lost:,} samples while recording.",) if lost else ()),
    )


def _table(event: str, time: Floats, stack: Ints, count: Floats) -> Samples:
    """cpu-clock is in milliseconds even if its periods are equal, as in the Firefox Profiler."""
    table = weights.by_period(event, time, stack, count)
    if event != "cpu-clock" or not count.any():
        return table
    return table.replace(weight=count / 1e6, metric=table.metric.replace(unit="ms"))


class _EntryFrames(dict[tuple[int, bool], int]):
    """Numbers the frames of call chain entries, as a leaf or as a caller."""

    def __init__(
        self, builder: ProfileBuilder, files: Mapping[int, Any], entries: list[Any]
    ) -> None:
        self._builder, self._files, self._entries = builder, files, entries
        self._in_kernel = [libs.is_kernel(_text(self._file(entry).path)) for entry in entries]

    def path(self, chain: tuple[int, ...]) -> list[int]:
        """Return the frames of a chain that has its leaf first, with the root first."""
        # What the kernel interrupted is an instruction pointer, like the leaf.
        leaf = next((i for i, entry in enumerate(chain) if not self._in_kernel[entry]), 0)
        return [self[entry, index > leaf] for index, entry in enumerate(chain)][::-1]

    def _file(self, entry: Any) -> Any:
        if entry.file_id not in self._files:
            raise ProfileError(f"a sample has code from file {entry.file_id}, which is missing")
        return self._files[entry.file_id]

    def __missing__(self, key: tuple[int, bool]) -> int:
        entry, is_caller, builder = self._entries[key[0]], key[1], self._builder
        file = self._file(entry)
        path = _text(file.path)
        if entry.symbol_id >= 0:
            name = _text(file.symbol[entry.symbol_id])
        else:
            name = f"{values.base_name(path)}+{entry.vaddr_in_file:#x}"
        category = _category(path, name)
        lib = address = NONE
        is_native = libs.is_binary(path) and not path.endswith(_JAVA_FILES)
        if is_native and 0 < entry.vaddr_in_file < libs.ADDRESS_LIMIT:
            lib = builder.lib(libs.elf_lib(path, libs.VIRTUAL))
            address = entry.vaddr_in_file - is_caller
        func = builder.func(name, resource=builder.resource(path))
        self[key] = builder.frame(func, lib=lib, address=address, category=category)
        return self[key]


def _category(path: str, name: str) -> int:
    is_system = path.startswith(("/apex/", "/system/", "/vendor/"))
    if libs.is_kernel(path):
        return _KERNEL
    if path.endswith(_JAVA_FILES):
        return _SYSTEM if is_system or name.startswith(_PLATFORM_PACKAGES) else _JAVA
    if not libs.is_binary(path):
        return _OTHER
    return _SYSTEM if is_system else _NATIVE


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace")
