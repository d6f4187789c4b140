"""Reads `perf script` text. Every sample of the chosen event weighs 1."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from profviewer.formats.importers import notes, values
from profviewer.formats.importers.perf.chains import CATEGORIES, read_chains
from profviewer.formats.importers.perf.records import (
    Records,
    Task,
    header_pattern,
    read_records,
    with_headers,
)
from profviewer.formats.importers.text import first_lines
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import Interner, ProfileBuilder
from profviewer.model.profile import Meta, Profile, Thread
from profviewer.model.table import Floats, Ints
from profviewer.model.tables import Samples
from profviewer.system.progress import Progress

_CLOCKS = ("cpu-clock", "task-clock")
_CPU_EVENTS = ("cycles", "cpu-cycles", *_CLOCKS)
_MODIFIERS = re.compile(r":[ukhIGHpPSDWeb]{1,12}$")  # such as :u, for user space only
# A CPU with two kinds of core records one event under two names.
_HYBRID = re.compile(r"(?:cpu_core|cpu_atom|armv\d\w*|apple_\w+)/([^/]+)/.*")


def read(data: bytes, options: ReadOptions, progress: Progress) -> Profile | None:
    data = with_headers(data)
    header = header_pattern(first_lines(data))
    if header is None:
        return None
    records = read_records(data, header, progress)
    names: Interner[str] = Interner()
    event = names.number_all([_event_name(text) for text in records.event_texts])[records.events]
    events = list(names) or ["samples"]
    chosen = notes.choose_sample_type(events, options.sample_type, _default_event(events, event))
    rows = np.flatnonzero(event == chosen)
    progress("Reading call chains")
    builder = ProfileBuilder(CATEGORIES)
    used, body = np.unique(np.array(records.bodies, np.int64)[rows], return_inverse=True)
    texts = list(records.body_texts)
    stacks, stack = read_chains(builder, [texts[index] for index in used.tolist()], records)
    time = _times(records)[rows]
    threads = _threads(records, np.array(records.tasks, np.int64)[rows], time, stack[body])
    meta = Meta(
        product="perf",
        interval=_interval(records, events[chosen], rows, threads),
        recorded_range=(time.min().item(), time.max().item() + 1) if len(time) else None,
        extra=notes.sample_type_meta(events, chosen),
    )
    skipped = records.skipped
    warnings = (
        *notes.other_events(events, chosen, options.sample_type),
        *notes.skipped_lines(len(skipped), "".join(skipped[:1]), "a sample or a frame"),
    )
    return builder.build(
        format="perf-script", meta=meta, stacks=stacks, threads=threads, warnings=warnings
    )


def _event_name(text: str | None) -> str:
    hybrid = _HYBRID.fullmatch(text or "")
    return _MODIFIERS.sub("", hybrid[1] if hybrid else text or "samples")


def _base_event(name: str) -> str:
    return re.split("[:/]", name)[0]


def _default_event(names: Sequence[str], event: Ints) -> int:
    """Prefer an event that measures CPU time, and then the one with the most samples."""
    counts = np.bincount(event, minlength=len(names))
    return max(range(len(names)), key=lambda i: (_base_event(names[i]) in _CPU_EVENTS, counts[i]))


def _times(records: Records) -> Floats:
    if records.times and records.times[0]:
        return np.round(np.array(records.times, np.float64) * 1000, 6)
    return np.arange(len(records.times), dtype=np.float64)


def _interval(records: Records, event: str, rows: Ints, threads: Sequence[Thread]) -> float:
    periods = [int(p) for row in rows[:1000].tolist() if (p := records.periods[row])]
    if _base_event(event) in _CLOCKS and periods and min(periods) > 0:
        return sorted(periods)[len(periods) // 2] / 1e6  # a clock's period is in nanoseconds
    return values.typical_gap([thread.samples.time for thread in threads])


def _threads(records: Records, task: Ints, time: Floats, stack: Ints) -> tuple[Thread, ...]:
    """Make a thread per tid, in order of appearance, under the last name that it had."""
    tasks = [Task.parse(text) for text in records.task_texts]
    keys: Interner[int | str] = Interner()
    key = keys.number_all([each.name if each.tid is None else each.tid for each in tasks])
    by_thread = values.rows_by_key(key[task])
    last = [tasks[task[rows[-1]]] for rows in by_thread]
    process_names = {each.pid: each.name for each in last if each.pid and each.pid == each.tid}
    return tuple(
        Thread(
            name=each.name or f"Thread {each.tid or 0}",
            pid=str(each.pid or 0),
            tid=index if each.tid is None else each.tid,
            process_name=process_names.get(each.pid or 0, ""),
            is_main=each.pid is not None and each.pid == each.tid,
            samples=Samples(time=time[rows], stack=stack[rows]),
        )
        for index, (each, rows) in enumerate(zip(last, by_thread, strict=True))
    )
