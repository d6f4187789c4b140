"""The threads of a recording, and their names. A tid that is used again is another thread."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from profviewer.formats.importers.perf_data.side_band import Change, Exit, TaskFork, TaskNaming
from profviewer.formats.importers.perf_data.timeline import Timeline
from profviewer.model.table import NONE, Ints, distinct_rows


@dataclass(eq=False, repr=False)
class RecordedTask:
    pid: int
    tid: int
    name: str = ""  # the last that it had
    start: int | None = None
    end: int | None = None
    main: RecordedTask | None = None  # the process's first thread, if that is another

    @property
    def process(self) -> RecordedTask:
        return self.main or self


class Tasks:
    """Made from changes in order of time."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self.all: list[RecordedTask] = []
        self._living: dict[int, RecordedTask] = {}
        self._since: list[int] = []
        self._unannounced: dict[tuple[int, int], int] = {}
        for change in changes:
            self._apply(change)
        self._timeline = Timeline([task.tid for task in self.all], self._since)

    def _apply(self, change: Change) -> None:
        if isinstance(change, TaskFork):
            parent = self._living.get(change.parent_tid)
            if not (change.was_running and change.tid in self._living):
                task = self._add(change.pid, change.tid, 0 if change.was_running else change.time)
                task.name = parent.name if parent else ""
        elif isinstance(change, TaskNaming):
            task = self._living.get(change.tid) or self._add(change.pid, change.tid, 0)
            task.name, task.end = change.name, None
        elif isinstance(change, Exit):
            task = self._living.get(change.tid) or self._add(change.pid, change.tid, 0)
            task.end = change.time

    def _add(self, pid: int, tid: int, since: int) -> RecordedTask:
        main = self._living.get(pid) if pid != tid else None
        self._living[tid] = task = RecordedTask(pid, tid, start=since or None, main=main)
        self.all.append(task)
        self._since.append(since)
        return task

    def find(self, pid: Ints, tid: Ints, time: Ints) -> Ints:
        """Return the thread of each record. One that no record announced is added."""
        found = self._timeline.latest(tid, time)
        rows = np.flatnonzero(found == NONE)
        first, group = distinct_rows(pid[rows], tid[rows])
        keys = zip(pid[rows[first]].tolist(), tid[rows[first]].tolist(), strict=True)
        found[rows] = np.array([self._unknown(*key) for key in keys], np.int64)[group]
        return found

    def _unknown(self, pid: int, tid: int) -> int:
        if (pid, tid) not in self._unannounced:
            self._unannounced[pid, tid] = len(self.all)
            main = self._living.get(pid) if pid != tid else None
            self.all.append(RecordedTask(pid, tid, "swapper" if pid == tid == 0 else "", main=main))
        return self._unannounced[pid, tid]
