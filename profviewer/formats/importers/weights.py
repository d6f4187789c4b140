"""Sample rows for formats that record periods, spans or totals instead of ticks."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers.events import UNNAMED, is_clock
from profviewer.formats.importers.stacks import counts_within
from profviewer.model.metric import SAMPLES, Metric
from profviewer.model.table import Floats, Ints, median
from profviewer.model.tables import Samples

# The names that pprof knows, in the singular. speedscope's are among them.
_MILLISECONDS = {
    **dict.fromkeys(("ns", "nanosecond"), 1e-6),
    **dict.fromkeys(("us", "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s", "microsecond"), 1e-3),
    **dict.fromkeys(("ms", "millisecond"), 1.0),
    **dict.fromkeys(("s", "sec", "second"), 1e3),
    **dict.fromkeys(("min", "minute"), 6e4),
    **dict.fromkeys(("hr", "hour"), 3.6e6),
    "day": 8.64e7,
}
_BYTES = {
    name: 1024.0**power
    for power, prefix in enumerate(("", "kilo", "mega", "giga", "tera", "peta"))
    for name in (f"{prefix[:1]}b", f"{prefix[:1]}byte", f"{prefix}byte")
}
COUNT = Metric("samples", "samples", period_unit="")
"""Samples of which the file does not say what one stands for."""

_MOST_ROWS = 2_000_000
_SLICES = 4096


def in_our_unit(values: Floats, unit: str) -> tuple[Floats, str]:
    """Convert to milliseconds or bytes. Anything else is a count."""
    unit = unit.lower().removesuffix("s") if len(unit) > 2 else unit.lower()
    if (scale := _MILLISECONDS.get(unit)) is not None:
        # Dividing by a whole number is exact more often than multiplying by its inverse.
        return (values / round(1 / scale) if scale < 1 else values * scale), "ms"
    if unit in _BYTES:
        return values * _BYTES[unit], "bytes"
    return values, "samples"


def by_period(event: str, time: Floats, stack: Ints, period: Floats) -> Samples:
    """Make the table of a perf event from its samples on all threads; each weighs its period.

    `period` is as perf gives it, so in nanoseconds for a clock, and NaN where it is not known.
    Samples that all have one period stay a count. `events.by_thread` shares the table out.
    """
    unit, per_unit = ("ms", 1e6) if is_clock(event) else ("events", 1.0)
    known = period[~np.isnan(period)] / per_unit
    if not known.any():
        metric = Metric(event, "samples", None, "ms" if unit == "ms" else "")
    elif (known == known[0]).all() and known[0] < math.inf:
        # An event that is not named may be a clock or not.
        metric = Metric(event, "samples", known.item(0), "" if event == UNNAMED else unit)
    else:
        weight = np.nan_to_num(period / per_unit, nan=median(known))
        name = "periods" if event == UNNAMED else event
        metric = Metric(name, unit, period_unit=unit)
        return Samples(time=time, stack=stack, weight=weight, metric=metric)
    return Samples(time=time, stack=stack, metric=metric)


def end_to_end(stack: Ints, weight: Floats, metric: Metric, start: float = 0.0) -> Samples:
    """Lay out weighted stacks that have no times: each takes as long as it weighs."""
    length = np.abs(weight)
    return Samples(
        time=start + np.cumsum(length) - length, stack=stack, weight=weight, metric=metric
    )


def counted(stack: Ints, count: Floats) -> Samples:
    """Make a row per count, 1 ms apart, where that is possible and cheap; else a row per stack."""
    if (count >= 0).all() and (count == np.floor(count)).all() and count.sum() <= _MOST_ROWS:
        rows = np.repeat(stack, count.astype(np.int64))
        return Samples(time=np.arange(len(rows), dtype=np.float64), stack=rows)
    return end_to_end(stack, count, SAMPLES)


def range_of(tables: Sequence[Samples]) -> tuple[float, float] | None:
    """Return the time that rows cover, if each takes as long as it weighs."""
    starts, ends = [], []
    for samples in filter(len, tables):
        last = samples.time.item(-1)
        length = 1.0 if samples.weight is None else abs(samples.weight.item(-1))
        starts.append(samples.time.item(0))
        # A range leaves out its end, and must hold the last row even if that weighs nothing.
        ends.append(max(last + length, math.nextafter(last, math.inf)))
    return (min(starts), max(ends)) if starts else None


def stretched(samples: Samples, span: tuple[float, float] | None) -> Samples:
    """Make rows that lie `end_to_end` from 0 cover another metric's span."""
    own = range_of([samples])
    return samples.replace(time=samples.time * (span[1] / own[1])) if span and own else samples


def slice_width(duration: float, threads: int) -> float:
    """Return how finely `sliced` should cut: a power of two, so that sums stay exact."""
    if not math.isfinite(duration):
        raise ProfileError("the time of an event is missing or absurd")
    slices = max(1, min(_SLICES, _MOST_ROWS // max(threads, 1)))
    return 2.0 ** math.ceil(math.log2(max(duration / slices, 1)))


def sliced(stack: Ints, edges: Floats, width: float, metric: Metric) -> Samples:
    """Make rows from the spans between ascending `edges`, each weighing its length.

    A range takes in whole rows, so a long span is cut at every multiple of `width`: then a range
    in the middle of a long call still finds it.
    """
    kept = np.flatnonzero((stack >= 0) & (edges[1:] > edges[:-1]))
    start, end = edges[kept], edges[kept + 1]
    first = np.floor(start / width)
    pieces = (np.ceil(end / width) - first).astype(np.int64).clip(1)
    cell = np.repeat(first, pieces) + counts_within(pieces)
    time = np.maximum(cell * width, np.repeat(start, pieces))
    until = np.minimum((cell + 1) * width, np.repeat(end, pieces))
    return Samples(
        time=time, stack=np.repeat(stack[kept], pieces), weight=until - time, metric=metric
    )
