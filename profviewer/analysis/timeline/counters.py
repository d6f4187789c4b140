"""Counters as graphs: the value at each moment, and totals over a range."""

from __future__ import annotations

import numpy as np

from profviewer.analysis.markers.values import format_number
from profviewer.analysis.query import TimeRange
from profviewer.analysis.threads import cpu_per_ms
from profviewer.frozen import frozen
from profviewer.model.profile import Counter, Profile
from profviewer.model.table import NONE, Floats
from profviewer.text import format_bytes, format_duration

_WATTS = 1e-12 * 3600 * 1000  # of one picowatt-hour each millisecond


@frozen(eq=False)
class CounterGraph:
    """The rows of one counter in a range, with one more on each side."""

    counter: Counter
    time: Floats
    count: Floats
    number: Floats | None
    values: Floats  # a level above the lowest one, or a rate per millisecond
    accumulated: bool
    full_core: float | None  # the rate of one busy core, if the file tells

    @property
    def unit(self) -> str:
        return str(self.counter.display.get("unit") or "")

    @property
    def peak(self) -> float:
        """The highest value. For a level, that is the range of the graph."""
        return float(self.values.max(initial=0))

    def steps(self) -> tuple[Floats, Floats]:
        """Return edges and the values between them. A rate describes the time before its row."""
        if self.accumulated:
            return np.append(self.time, self.time[-1:]), self.values
        return self.time, self.values[1:]

    def row_at(self, time: float) -> int:
        if not len(self.time) or not self.time[0] <= time <= self.time[-1]:
            return NONE
        if self.accumulated:
            return int(self.time.searchsorted(time, side="right")) - 1
        return int(self.time.searchsorted(time))

    def format(self, value: float) -> str:
        if self.accumulated:
            return self._amount(value)
        if self.unit == "pWh":
            return _scaled(value * _WATTS, "W")
        if self.unit == "percent":
            whole = self.full_core or self.peak or 1.0
            return f"{100 * value / whole:,.0f}%" + ("" if self.full_core else " of the peak")
        return f"{self._amount(value * 1000)}/s"

    def details(self, row: int, selected: TimeRange | None) -> list[str]:
        """Describe one row, and the graph or the selected part of it."""
        lines = [self.format(self.values.item(row)) + " above the lowest point" * self.accumulated]
        if self.accumulated:
            lines.append(f"Change since the sample before: {self._amount(self.count.item(row))}")
        if self.number is not None and self.number[row] > 0:
            lines.append(f"Operations since the sample before: {self.number[row]:,.0f}")
        lines.append(f"{'Range' if self.accumulated else 'Peak'}: {self.format(self.peak)}")
        if selected is not None and (total := self._amount(self.total(selected))):
            lines.append(
                f"{'Change' if self.accumulated else 'Total'} in the selected range: {total}"
            )
        return lines

    def total(self, span: TimeRange) -> float:
        """Sum the changes that were recorded within a range."""
        first, last = self.time.searchsorted(span)
        return float(self.count[first:last].sum())

    def _amount(self, count: float) -> str:
        if self.unit == "bytes":
            return format_bytes(count)
        if self.unit == "pWh":
            return _scaled(count * 1e-12, "Wh")
        if self.unit == "percent":
            return f"{format_duration(count / self.full_core)} of CPU" if self.full_core else ""
        return f"{format_number(count)} {self.unit}".strip()


def counter_graph(profile: Profile, index: int, span: TimeRange) -> CounterGraph:
    counter = profile.counters[index]
    samples = counter.samples
    # The first row holds whatever happened before the recording.
    count = np.nan_to_num(samples.count, posinf=0, neginf=0)
    number = None if samples.number is None else samples.number.copy()
    count[:1] = 0
    if number is not None:
        number[:1] = 0
    accumulated = counter.display.get("graphType") == "line-accumulated"
    if accumulated:
        values = np.cumsum(count)
    else:
        gaps = np.diff(samples.time, prepend=samples.time[:1])
        values = np.divide(count, gaps, out=np.zeros(len(count)), where=gaps > 0)
    first, last = samples.time.searchsorted(span).tolist()
    rows = slice(max(first - 1, 0), last + 1)
    values = values[rows]
    if accumulated and len(values):
        values = values - values.min()
    timed = profile.meta.cpu_unit not in (None, "variable CPU cycles")
    return CounterGraph(
        counter,
        samples.time[rows],
        count[rows],
        None if number is None else number[rows],
        values,
        accumulated,
        cpu_per_ms(profile) if timed else None,
    )


def _scaled(value: float, unit: str) -> str:
    for prefix, scale in (("k", 1e3), ("", 1.0), ("m", 1e-3), ("µ", 1e-6), ("n", 1e-9)):
        if abs(value) >= scale:
            return f"{format_number(value / scale)} {prefix}{unit}"
    return f"{format_number(value * 1e12)} p{unit}" if value else f"0 {unit}"
