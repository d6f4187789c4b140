"""The time that threads spent off the CPU, from the context switches."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from profviewer.formats.importers.perf_data.frames import OTHER
from profviewer.formats.importers.perf_data.side_band import Switches
from profviewer.formats.importers.perf_data.tasks import Tasks
from profviewer.formats.importers.perf_data.timeline import Timeline
from profviewer.model.builder import ProfileBuilder
from profviewer.model.metric import Metric
from profviewer.model.table import NONE, Bools, Ints, distinct_rows, follow
from profviewer.model.tables import Stacks

WAITING = Metric("waiting", "ms")
SWITCH_EVENTS = ("context-switches", "cs", "sched:sched_switch")
"""Their samples are taken where a thread leaves the CPU."""


class Waits(NamedTuple):
    """A row for each wait, by thread and then by time."""

    thread: Ints
    start: Ints
    end: Ints
    since: Ints  # when the thread got the CPU before it
    is_preempted: Bools


def waits_of(switches: Switches, tasks: Tasks, last_sample: Ints, end: int) -> Waits:
    """`last_sample` has the time of each thread's, and `end` that of the recording's end."""
    rows = np.flatnonzero(switches.tid > 0)  # neither the idle task nor one that has ended
    thread = tasks.find(switches.pid[rows], switches.tid[rows], switches.time[rows])
    order = np.lexsort((switches.time[rows], thread))
    thread, rows = thread[order], rows[order]
    time, is_out = switches.time[rows], switches.is_out[rows]
    is_last = np.append(thread[1:] != thread[:-1], True)[: len(rows)]
    has_ended = np.array([task.end is not None for task in tasks.all], np.bool_)[thread]
    sampled = follow(last_sample, np.where(thread < len(last_sample), thread, NONE))
    # Two switches out in a row mean that records were lost, and the wait's length with them.
    is_wait = is_out & np.where(is_last, ~has_ended & (sampled <= time), ~np.roll(is_out, -1))
    until = np.where(is_last, end, np.roll(time, -1))
    since = np.where(np.roll(is_last, 1), 0, np.roll(time, 1))
    columns = thread, time, until, since, switches.is_preempted[rows]
    return Waits(*(column[is_wait] for column in columns))  # type: ignore[arg-type]


def wait_frames(builder: ProfileBuilder) -> Ints:
    """Return the frames in which waits end: for something, and for a CPU."""
    names = ("[blocked]", "[preempted]")
    return np.array([builder.frame(builder.func(name), category=OTHER) for name in names])


def wait_stacks(
    waits: Waits, switch_samples: tuple[Ints, Ints, Ints], stacks: Stacks, frames: Ints
) -> tuple[Stacks, Ints]:
    """Return the table with the waits' stacks added, and each wait's stack.

    A wait is called from the stack that was sampled at its switch. Without such a sample it
    stands alone: the thread's last sample of the CPU says nothing of where it went to sleep.
    """
    thread, time, stack = switch_samples
    sample = Timeline(thread, time).latest(waits.thread, waits.start)
    parent = np.where(follow(time, sample) >= waits.since, follow(stack, sample), NONE)
    first, group = distinct_rows(parent, waits.is_preempted.astype(np.int8))
    added = Stacks(frame=frames[waits.is_preempted[first].astype(int)], parent=parent[first])
    return Stacks.concat([stacks, added]), len(stacks) + group
