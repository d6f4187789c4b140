"""Shares a recording's samples and waits out among its threads, with a metric for each event."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from profviewer.formats.importers import events, values, weights
from profviewer.formats.importers.perf_data.attributes import Event
from profviewer.formats.importers.perf_data.tasks import RecordedTask
from profviewer.formats.importers.perf_data.waiting import WAITING, Waits
from profviewer.model.builder import Interner
from profviewer.model.profile import Thread
from profviewer.model.table import NONE, Floats, Ints
from profviewer.model.tables import Samples


class Clock(NamedTuple):
    """Turns the records' times into milliseconds from the start of the recording."""

    zero: int
    per_ms: float

    def __call__(self, time: Ints) -> Floats:
        return (time - self.zero) / self.per_ms

    def moment(self, time: int | None) -> float | None:
        return None if time is None else max(time - self.zero, 0) / self.per_ms


def metric_names(recorded: Sequence[Event], event: Ints) -> tuple[list[str], Ints]:
    """Return the names of the events that have samples, and each sample's place among them.

    The kinds of core of a hybrid CPU share a metric. Any other events of one name, such as
    `cycles` and `cycles:u`, may count the same thing twice, so they keep their modifiers.
    """
    used = np.flatnonzero(np.bincount(event)).tolist()
    cores: dict[str, list[str]] = defaultdict(list)
    for full in (recorded[at].name for at in used):
        cores[events.event_name(full)].append(full.partition("/")[0] if "/" in full else "")
    apart = {name for name, own in cores.items() if len(own) > len(set(own) - {""}) and own[1:]}
    names: Interner[str] = Interner()
    metric = np.zeros(len(recorded), np.int32)
    for at in used:
        full = recorded[at].name
        name = events.event_name(full)
        if name in apart:
            name = f"{full}#{at + 1}" if full in names else full
        metric[at] = names[name]
    first = events.event_name(recorded[0].name) if recorded else events.UNNAMED
    return list(names) or [first], metric[event]


def waiting_tables(waits: Waits, stack: Ints, clock: Clock) -> dict[int, Samples]:
    """Return each thread's table of waiting time."""
    groups = values.rows_by_key(waits.thread)
    start, end = clock(waits.start), clock(waits.end)
    width = weights.slice_width(float(end.max(initial=0)), len(groups))
    tables = {}
    for rows in groups:
        edges = np.stack([start[rows], end[rows]], axis=1).ravel()
        spans = np.stack([stack[rows], np.full(len(rows), NONE)], axis=1).ravel()[:-1]
        tables[waits.thread.item(rows[0])] = weights.sliced(spans, edges, width, WAITING)
    return tables


def make_threads(
    tasks: Sequence[RecordedTask],
    shares: dict[int, events.ThreadTables],
    waiting: dict[int, Samples],
    empty: Samples,
    clock: Clock,
) -> tuple[Thread, ...]:
    """Make those of the threads that have samples or waits. Both are by the task's number."""
    threads = []
    for number in {**shares, **waiting}:
        task, share = tasks[number], shares.get(number)
        waits = (waiting[number],) if number in waiting else ()
        threads.append(
            Thread(
                name=task.name or f"Thread {task.tid}",
                pid=str(task.pid),
                tid=task.tid,
                process_name=task.process.name,
                is_main=task.pid == task.tid,
                start=clock.moment(task.start) or 0.0,
                end=clock.moment(task.end),
                process_start=clock.moment(task.process.start) or 0.0,
                samples=share.samples if share else empty,
                other_metrics=(*(share.other_metrics if share else ()), *waits),
            )
        )
    return tuple(threads)


def shares_of(
    tables: Sequence[Samples], chosen: int, metric: Ints, thread: Ints
) -> dict[int, events.ThreadTables]:
    return {thread.item(s.last_row): s for s in events.by_thread(tables, chosen, metric, thread)}


def rows_of_metrics(metric: Ints, count: int) -> list[Ints]:
    order = np.argsort(metric, kind="stable")
    return np.split(order, np.cumsum(np.bincount(metric, minlength=count))[:-1])
