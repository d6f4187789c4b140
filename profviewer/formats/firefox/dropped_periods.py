"""Notices that `samply import` has taken a perf event that is not time for time.

It gives every sample the weight 1, names no event, and stores a sample's period as its CPU time in
nanoseconds. Of a clock that is the interval, and of cycles it is of that order.
"""

from __future__ import annotations

import numpy as np

from profviewer.model.metric import SAMPLES, Metric
from profviewer.model.profile import Profile

UNNAMED_EVENT = Metric("unnamed-event", "samples", period_unit="")

_WARNING = (
    "These samples seem to be of a perf event that is not time, such as page faults. "
    "`samply import` drops the event's name and each sample's period, so the shares are wrong "
    "unless all periods were equal. Open the perf.data file instead."
)
_FEWEST = 20


def with_unnamed_event(profile: Profile) -> Profile:
    if "(perf version " not in profile.meta.product or not _is_not_time(profile):
        return profile
    threads = (t.replace(samples=t.samples.replace(metric=UNNAMED_EVENT)) for t in profile.threads)
    return profile.replace(threads=tuple(threads), warnings=(*profile.warnings, _WARNING))


def _is_not_time(profile: Profile) -> bool:
    tables = [thread.samples for thread in profile.threads if len(thread.samples)]
    count, interval = sum(map(len, tables)), profile.meta.interval
    # Other weights stand for time off the CPU.
    if count < _FEWEST or not all(
        table.metric in (SAMPLES, UNNAMED_EVENT) and table.total_weight() == len(table)
        for table in tables
    ):
        return False
    cpu_ms = sum(np.nansum(table.cpu) for table in tables if table.cpu is not None) / 1000
    if profile.meta.cpu_unit != "µs" or cpu_ms >= count * interval / 20:
        return False
    # With a fixed period perf stores none, and only its even beat tells a clock.
    gaps = np.concatenate([np.diff(table.time) for table in tables]) / interval
    on_time, early = (np.abs(gaps - 1) <= 0.05).sum(), (gaps < 0.9).sum()
    return bool(cpu_ms or on_time < len(gaps) / 2 or early > len(gaps) / 5)
