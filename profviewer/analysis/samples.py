"""The rows that carry weight: some threads' samples, CPU time or allocations."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from profviewer.analysis.query import TimeRange
from profviewer.errors import ProfileError
from profviewer.model.metric import SAMPLES, Metric
from profviewer.model.profile import Profile
from profviewer.model.record import Record
from profviewer.model.table import Bools, Floats, Ints
from profviewer.model.tables import Samples


@dataclass(frozen=True, eq=False)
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

    @staticmethod
    def join(profile: Profile, by_thread: Mapping[int, Samples]) -> SampleSet:
        """Put a table of each thread end to end. Counts and times add up as milliseconds."""
        tables = list(by_thread.values())
        filled = [table for table in tables if len(table)] or tables[:1]
        metrics = list(dict.fromkeys(table.metric for table in filled)) or [SAMPLES]
        units = {metric.unit for metric in metrics}
        if units == {"samples", "ms"} and all(
            m.period_unit == "ms" for m in metrics if m.unit != "ms"
        ):
            tables = [_in_milliseconds(table, profile.meta.interval) for table in tables]
            metrics = [Metric.of_unit("ms")]
        elif len(units) > 1:
            raise ProfileError(
                f"these threads are weighted in {' and in '.join(sorted(units))}, which cannot be "
                "added; select threads of one kind"
            )
        elif len({metric.name for metric in metrics}) > 1:
            metrics = [Metric.of_unit(units.pop())]
        offsets = np.cumsum([0, *map(len, tables)])
        bare = [
            Samples(time=table.time, stack=table.stack, weight=table.weight) for table in tables
        ]
        rows = Samples.concat(bare)
        return SampleSet(
            tuple(by_thread), offsets, rows.time, rows.stack, rows.weights(), metrics[0]
        )

    @property
    def unit(self) -> str:
        return self.metric.unit

    def rows_of(self, thread: int) -> slice:
        at = self.threads.index(thread)
        return slice(self.offsets.item(at), self.offsets.item(at + 1))

    def within(self, span: TimeRange | None) -> Bools:
        if span is None and self.freed is None:
            return np.ones(len(self.time), np.bool_)
        start, end = span or (-np.inf, np.inf)
        inside = (self.time >= start) & (self.time < end)
        return inside if self.freed is None else inside & (self.freed >= end)


def _in_milliseconds(table: Samples, interval: float) -> Samples:
    period = table.metric.period or interval
    return table if table.unit == "ms" else table.replace(weight=table.weights() * period)
