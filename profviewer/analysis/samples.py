"""The rows that carry weight: some threads' samples, CPU time or allocations."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from profviewer.analysis.cache import lazy
from profviewer.analysis.query import TimeRange
from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.model.metric import SAMPLES, Metric
from profviewer.model.profile import Profile
from profviewer.model.record import Record
from profviewer.model.table import Bools, Floats, Ints
from profviewer.model.tables import Samples


@frozen(eq=False)
class SampleSet(Record):
    """The threads' rows end to end, each thread's in order of time."""

    threads: tuple[int, ...]
    offsets: Ints  # where each thread's rows start, and the last one's end
    time: Floats
    stack: Ints
    weight: Floats
    metric: Metric
    of_samples: bool = True  # the rows are exactly those of the threads' samples tables
    in_recorded_range: bool = True  # rows outside the profile's recorded range do not count
    freed: Floats | None = None  # for retained memory: when each allocation was freed
    total: Floats | None = None  # these two as in `Samples`
    call_cost: Floats | None = None

    @staticmethod
    def join(profile: Profile, by_thread: Mapping[int, Samples]) -> SampleSet:
        """Put a table of each thread end to end. Counts of unlike periods add up as amounts."""
        tables = _alike(profile, list(by_thread.values()))
        metrics = _metrics(tables)
        if not _agree(metrics):
            labels = sorted(
                {metric.unit if metric.name == "samples" else metric.label for metric in metrics}
            )
            raise ProfileError(
                f"these threads are weighted in {' and in '.join(labels)}, which cannot be "
                "added; select threads of one kind"
            )
        if len({metric.name for metric in metrics}) > 1:
            metrics = [Metric.of_unit(metrics[0].unit)]
        offsets = np.cumsum([0, *map(len, tables)])
        bare = [
            Samples(
                time=t.time, stack=t.stack, weight=t.weight, total=t.total, call_cost=t.call_cost
            )
            for t in tables
        ]
        rows = Samples.concat(bare)
        return SampleSet(
            tuple(by_thread),
            offsets,
            rows.time,
            rows.stack,
            rows.weights(),
            metrics[0],
            total=rows.total,
            call_cost=rows.call_cost,
        )

    @property
    def unit(self) -> str:
        return self.metric.unit

    @lazy
    def _place_of(self) -> dict[int, int]:
        return {thread: at for at, thread in enumerate(self.threads)}

    def rows_of(self, thread: int) -> slice:
        at = self._place_of[thread]
        return slice(self.offsets.item(at), self.offsets.item(at + 1))

    def within(self, span: TimeRange | None) -> Bools:
        if span is None and self.freed is None:
            return np.ones(len(self.time), np.bool_)
        start, end = span or (-np.inf, np.inf)
        inside = (self.time >= start) & (self.time < end)
        return inside if self.freed is None else inside & (self.freed >= end)


def addable_groups(profile: Profile, threads: Sequence[int]) -> list[tuple[int, ...]]:
    """Return the threads as one group, or as one for each unit if their samples cannot be added."""
    tables = _alike(profile, [profile.threads[at].samples for at in threads])
    if _agree(_metrics(tables)):
        return [tuple(threads)]
    by_unit: dict[str, list[int]] = {}
    for at, table in zip(threads, tables, strict=True):
        if len(table):
            by_unit.setdefault(table.unit, []).append(at)
    return list(map(tuple, by_unit.values())) or [tuple(threads)]


def _alike(profile: Profile, tables: list[Samples]) -> list[Samples]:
    if len({metric.replace(summed=False) for metric in _metrics(tables)}) > 1:
        return [table.in_amounts(profile.meta.interval) for table in tables]
    return tables


def _agree(metrics: list[Metric]) -> bool:
    return all(one.agrees(other) for one, other in itertools.combinations(metrics, 2))


def _metrics(tables: list[Samples]) -> list[Metric]:
    filled = [table for table in tables if len(table)] or tables[:1]
    return list(dict.fromkeys(table.metric for table in filled)) or [SAMPLES]
