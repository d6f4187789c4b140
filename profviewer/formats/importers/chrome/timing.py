"""The times of V8's samples, which come at no fixed rate, and how long each lasts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from profviewer.formats.importers import values, weights
from profviewer.model.metric import WALL_TIME
from profviewer.model.table import Floats, Ints
from profviewer.model.tables import Samples


class Sampled(NamedTuple):
    """The same samples, counted and weighed by time."""

    counts: Samples
    times: Samples | None


def fitted(deltas: Sequence[Any], count: int, warnings: list[str]) -> Floats:
    """Return a time delta for each of `count` samples."""
    found = values.floats(deltas, "timeDeltas")
    # Some writers add the time from the last sample to the end.
    if len(found) not in (count, count + 1):
        warnings.append("The samples and their time deltas differ in number, so times may be off.")
    usual = np.median(found) if len(found) else 0.0
    return np.append(found[:count], np.full(max(count - len(found), 0), usual))


def timed(stack: Ints, microseconds: Floats) -> Sampled:
    """As in Chrome DevTools, a sample lasts until the next in time, and the last one the mean."""
    order = np.argsort(microseconds, kind="stable")
    counts = Samples(time=microseconds[order] / 1000, stack=stack[order], metric=weights.COUNT)
    gaps = np.diff(microseconds[order]) / 1000
    if not gaps.any():
        return Sampled(counts, None)
    return Sampled(counts, counts.replace(weight=np.append(gaps, gaps.mean()), metric=WALL_TIME))


def joined(parts: Sequence[Sampled]) -> tuple[Samples, tuple[Samples, ...]]:
    """Return the samples and the other metrics of a thread that has these profiles."""
    counts = Samples.concat([part.counts for part in parts] or [Samples(metric=weights.COUNT)])
    times = [part.times for part in parts if part.times is not None]
    return counts, (Samples.concat(times),) if times else ()
