"""Reads `perf script` text. Each event is a metric, and a sample weighs its period."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from profviewer.formats.importers import events, notes, values, weights
from profviewer.formats.importers.perf import ending
from profviewer.formats.importers.perf.chains import CATEGORIES, read_chains
from profviewer.formats.importers.perf.records import Records, Task, layout_of, read_records
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import Interner, ProfileBuilder
from profviewer.model.profile import Meta, Profile, Thread
from profviewer.model.table import Bools, Floats, Ints, distinct_rows
from profviewer.model.tables import Samples, Stacks
from profviewer.system.progress import Progress

_NO_STACKS = (
    "No sample has a call chain or an address, so there are no functions to show. "
    "Record with `perf record -g`, and print the fields ip and sym."
)
_EVENT_IN_HEADER = re.compile(r"^# event : name = ([^\s,]+)", re.MULTILINE)


def read(data: bytes, options: ReadOptions, progress: Progress) -> Profile | None:
    end = ending.ending_of(data)
    layout = layout_of(end.whole_lines)
    if layout is None:
        return None
    records = read_records(*layout, progress)
    if end.cuts_a_chain:
        records.drop_last()
    names, event = _events(records)
    wanted = options.sample_type and events.event_name(options.sample_type)
    chosen = notes.choose_sample_type(names, wanted, events.default_event(names, event))
    progress("Reading call chains")
    builder = ProfileBuilder(CATEGORIES)
    stacks, stack = _stacks(builder, records, event == chosen)
    time, period = _times(records), np.array(records.periods, np.float64)  # NaN for None
    rows = values.rows_by_key(event) or [event]
    tables = [
        weights.by_period(name, time[own], stack[own], period[own])
        for name, own in zip(names, rows, strict=True)
    ]
    threads = _threads(records, tables, chosen, event)
    shown = tables[chosen].time
    meta = Meta(
        product="perf",
        interval=_interval(names[chosen], period[rows[chosen]], threads),
        recorded_range=(shown.min().item(), shown.max().item() + 1) if len(shown) else None,
        extra=notes.sample_type_meta(names, chosen),
    )
    skipped = records.skipped
    warnings = (
        *notes.other_events(names, chosen, options.sample_type),
        *notes.skipped_lines(len(skipped), "".join(skipped[:1]), "a sample or a frame"),
        *([ending.WARNING] if end.is_cut else []),
        *([_NO_STACKS] if len(shown) and tables[chosen].stack.max() < 0 else []),
    )
    return builder.build(
        format="perf-script", meta=meta, stacks=stacks, threads=threads, warnings=warnings
    )


def _events(records: Records) -> tuple[list[str], Ints]:
    """Return the events' names, in order of appearance, and each sample's event."""
    stated = set(_EVENT_IN_HEADER.findall("\n".join(records.comments)))
    only = stated.pop() if len(stated) == 1 else None
    names: Interner[str] = Interner()
    texts = list(records.event_texts)[: max(records.events, default=-1) + 1]
    counts = np.bincount(np.array(records.events, np.intp), minlength=len(texts))
    named = events.distinct_names([text or only for text in texts], counts)
    event = names.number_all(named)[records.events]
    return list(names) or [events.UNNAMED], event


def _stacks(builder: ProfileBuilder, records: Records, is_chosen: Bools) -> tuple[Stacks, Ints]:
    """Return the table, and each sample's stack. The chosen event's functions come first."""
    bodies = np.array(records.bodies, np.int64)
    ordered = np.concatenate([np.unique(bodies[is_chosen]), np.unique(bodies[~is_chosen])])
    used = ordered[distinct_rows(ordered)[0]]
    texts = list(records.body_texts)
    stacks, found = read_chains(builder, [texts[index] for index in used.tolist()], records)
    stack = np.empty(len(texts), np.int32)
    stack[used] = found
    return stacks, stack[bodies]


def _times(records: Records) -> Floats:
    if records.times and records.times[0]:
        return np.round(np.array(records.times, np.float64) * 1000, 6)
    return np.arange(len(records.times), dtype=np.float64)


def _interval(event: str, period: Floats, threads: Sequence[Thread]) -> float:
    stated = np.sort(period[period > 0])
    if events.is_clock(event) and len(stated):
        return stated.item(len(stated) // 2) / 1e6
    return values.typical_gap([thread.samples.time for thread in threads])


def _threads(
    records: Records, tables: Sequence[Samples], chosen: int, event: Ints
) -> tuple[Thread, ...]:
    """Make a thread per tid, under the last name that it had."""
    tasks = [Task.parse(text) for text in records.task_texts]
    keys: Interner[int | str] = Interner()
    key = keys.number_all([each.name if each.tid is None else each.tid for each in tasks])
    shares = list(events.by_thread(tables, chosen, event, key[records.tasks]))
    last = [tasks[records.tasks[share.last_row]] for share in shares]
    process_names = {each.pid: each.name for each in last if each.pid and each.pid == each.tid}
    return tuple(
        Thread(
            name=each.name or f"Thread {each.tid or 0}",
            pid=str(each.pid or 0),
            tid=index if each.tid is None else each.tid,
            process_name=process_names.get(each.pid or 0, ""),
            is_main=each.pid is not None and each.pid == each.tid,
            samples=share.samples,
            other_metrics=share.other_metrics,
        )
        for index, (each, share) in enumerate(zip(last, shares, strict=True))
    )
