"""The tables of a profile. Text is a row of `Profile.strings`; times are milliseconds."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import Self

import numpy as np

from profviewer.frozen import frozen
from profviewer.model.metric import SAMPLES, Metric
from profviewer.model.payloads import Payloads
from profviewer.model.table import NONE, Bools, Floats, Ints, Table, column


class ResourceKind(IntEnum):
    """What a resource is, numbered as in the processed format."""

    UNKNOWN = 0
    LIBRARY = 1
    ADDON = 2
    WEB_HOST = 3
    OTHER_HOST = 4
    URL = 5


class Phase(IntEnum):
    """Whether a marker row is a moment, a whole interval, or one end of an interval."""

    INSTANT = 0
    INTERVAL = 1
    START = 2
    END = 3


@frozen(eq=False, kw_only=True)
class Resources(Table):
    """What functions are grouped by: a library's name, a script, a host. Never a lib."""

    name: Ints = column(refers="strings")
    kind: Ints = column(np.int8, ResourceKind.UNKNOWN)
    host: Ints = column(fill=NONE, refers="strings")


@frozen(eq=False, kw_only=True)
class Sources(Table):
    """Source files and scripts."""

    path: Ints = column(refers="strings")
    id: Ints = column(fill=NONE, refers="strings")
    content: Ints = column(fill=NONE, refers="strings")  # the file's text, if embedded
    start_line: Ints = column(fill=1)
    start_column: Ints = column(fill=1)
    map_url: Ints = column(fill=NONE, refers="strings")


@frozen(eq=False, kw_only=True)
class Locations(Table):
    """Positions in original sources, found through source maps."""

    source: Ints = column(refers="sources")
    line: Ints = column(fill=NONE)
    column: Ints = column(fill=NONE)


@frozen(eq=False, kw_only=True)
class NativeSymbols(Table):
    """Machine functions: one for each compilation, however much is inlined into it."""

    lib: Ints = column(refers="libs")
    address: Ints = column(np.int64)
    name: Ints = column(refers="strings")
    size: Ints = column(np.int64, NONE)


@frozen(eq=False, kw_only=True)
class Funcs(Table):
    """Source functions. One may have frames in many libs and at many addresses."""

    name: Ints = column(refers="strings")
    resource: Ints = column(fill=NONE, refers="resources")
    source: Ints = column(fill=NONE, refers="sources")
    is_js: Bools = column(np.bool_, False)
    relevant_for_js: Bools = column(np.bool_, False)
    original: Ints = column(fill=NONE, refers="locations")
    generated: Ints = column(fill=NONE, refers="locations")  # set once it is moved to `original`
    line: Ints = column(fill=NONE)  # where the function is declared
    column: Ints = column(fill=NONE)


@frozen(eq=False, kw_only=True)
class Frames(Table):
    """Assembly follows `lib`; source and grouping follow `func`."""

    func: Ints = column(refers="funcs")
    lib: Ints = column(fill=NONE, refers="libs")
    address: Ints = column(np.int64, NONE)  # lib-relative; callers hold the return address - 1
    native_symbol: Ints = column(fill=NONE, refers="native_symbols")
    inline_depth: Ints = column(fill=0)  # 0 is the machine function
    category: Ints = column(np.int16, NONE, refers="categories")  # NONE: the caller's
    subcategory: Ints = column(np.int16, 0)
    window_id: Floats = column(np.float64, 0)  # the page; 0 for none
    original: Ints = column(fill=NONE, refers="locations")
    line: Ints = column(fill=NONE)  # what was executing
    column: Ints = column(fill=NONE)


@frozen(eq=False, kw_only=True)
class Stacks(Table):
    """A forest of frames: a stack is a frame, and the stack that called it."""

    frame: Ints = column(refers="frames")
    parent: Ints = column(fill=NONE, refers="stacks")  # always an earlier row


@frozen(eq=False, kw_only=True)
class Samples(Table):
    """Samples or allocations, in order of time."""

    time: Floats = column(np.float64)
    stack: Ints = column(fill=NONE, refers="stacks")
    weight: Floats | None = column(np.float64, 1, optional=True)  # None: all 1
    cpu: Floats | None = column(np.float64, np.nan, optional=True)  # since the row before
    event_delay: Floats | None = column(np.float64, np.nan, optional=True)
    responsiveness: Floats | None = column(np.float64, np.nan, optional=True)
    memory_address: Floats | None = column(np.float64, np.nan, optional=True)
    total: Floats | None = column(np.float64, np.nan, optional=True)
    """What the row adds to its last function's total, in a file that has no whole stacks."""
    call_cost: Floats | None = column(np.float64, np.nan, optional=True)
    """What the calls from the last frame but one to the last cost, with all that they called."""
    metric: Metric = SAMPLES  # of `weight`

    @property
    def unit(self) -> str:
        return self.metric.unit

    def weights(self) -> Floats:
        return np.ones(len(self)) if self.weight is None else self.weight

    def in_amounts(self, interval: float) -> Samples:
        """Turn counts of samples into what they stand for. If that is unknown, they stay counts."""
        metric = self.metric
        if metric.unit != "samples":
            return self
        period = metric.period or (interval if metric.period_unit == "ms" else None)
        if not (period and metric.period_unit):
            return self.replace(metric=metric.replace(period=None, period_unit=""))
        weight = self.weight if period == 1 else self.weights() * period
        # Objects that were scaled up from samples are counted one by one, but not sampled so.
        period = None if metric.summed and (period, metric.period_unit) == (1, "events") else period
        return self.replace(
            weight=weight, metric=metric.replace(unit=metric.period_unit, period=period)
        )

    def sample_count(self) -> float:
        """A row that is weighted in samples may stand for several."""
        is_counted = self.unit == "samples" and self.weight is not None
        return float(np.abs(self.weights()).sum()) if is_counted else len(self)

    def total_weight(self) -> float:
        return float(len(self) if self.weight is None else self.weight.sum())


@frozen(eq=False, kw_only=True)
class Markers(Table):
    """Rows as recorded: starts and ends are not paired yet."""

    name: Ints = column(refers="strings")
    start: Floats = column(np.float64, np.nan)  # NaN in END rows
    end: Floats = column(np.float64, np.nan)  # NaN in INSTANT and START rows
    phase: Ints = column(np.int8, Phase.INSTANT)
    category: Ints = column(np.int16, NONE, refers="categories")  # NONE: the default
    type: Ints = column(fill=NONE, refers="strings")  # the payload's "type", which picks a schema
    stack: Ints = column(fill=NONE, refers="stacks")  # moved out of the payload's "cause"
    payload: Ints = column(fill=NONE)  # an item of `payloads`
    payloads: Payloads = Payloads()

    @classmethod
    def concat(cls, tables: Sequence[Self]) -> Self:
        shifted, offset = [], 0
        for table in tables:
            payload = np.where(table.payload < 0, NONE, table.payload + offset)
            shifted.append(table.replace(payload=payload))
            offset += len(table.payloads)
        return super().concat(shifted).replace(payloads=Payloads.join([t.payloads for t in tables]))


@frozen(eq=False, kw_only=True)
class CounterSamples(Table):
    """A counter's readings, in order of time."""

    time: Floats = column(np.float64)
    count: Floats = column(np.float64)  # the change since the row before
    number: Floats | None = column(np.float64, np.nan, optional=True)  # operations since then
