"""The call tree of a trace that has no samples: its nested spans, weighed by their duration."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from profviewer.formats.importers import values, weights
from profviewer.formats.importers.chrome.markers import Event, MarkerTables, Span
from profviewer.formats.importers.chrome.threads import ThreadKey
from profviewer.formats.importers.spans import TIME_MARKS, OpenCalls
from profviewer.model.builder import ProfileBuilder
from profviewer.model.metric import Metric
from profviewer.model.table import NONE, Floats
from profviewer.model.tables import Samples

_TIME = Metric.of_unit("ms")


class SpanTrees:
    def __init__(self, builder: ProfileBuilder, markers: MarkerTables) -> None:
        self._builder, self._markers = builder, markers
        self._frames: dict[tuple[str, str], int] = {}
        self._calls = OpenCalls(builder)  # empty again after each thread
        self.warnings: list[str] = []

    def of(self, marked: Mapping[ThreadKey, Sequence[Span]]) -> dict[ThreadKey, Samples]:
        calls = {key: own for key, spans in marked.items() if (own := _calls_among(spans))}
        if not calls:
            return {}
        edges = {key: _edges(own) for key, own in calls.items()}
        every = np.concatenate(list(edges.values()), axis=1)
        last = float(np.fmax.reduce(every, axis=None))
        width = weights.slice_width((last - every[0].min()) / 1000, len(calls))
        tables = {
            key: self._table(own, edges[key][0], np.nan_to_num(edges[key][1], nan=last), width)
            for key, own in calls.items()
        }
        if self._calls.is_tangled:
            self.warnings.append("The spans overlap without nesting, so they give no call tree.")
            return {}
        if unfinished := np.isnan(every[1]).sum():
            self.warnings.append(
                f"Spans with no end count until the last span's end: {unfinished:,} of them."
            )
        return tables

    def _table(
        self, spans: Sequence[tuple[Event, Event | None]], start: Floats, end: Floats, width: float
    ) -> Samples:
        # Of spans that coincide, the outer is the one that was opened first. Pairs come in order
        # of their ends, and so do complete events, unless they are in order of their starts.
        whole = np.array([first["ph"] == "X" for first, _ in spans])
        by_start = (np.diff(start[whole]) >= 0).all()
        tie = np.arange(len(spans)) * np.where(whole & by_start, 1, -1)
        order = np.lexsort((tie, -end, start))
        order = order[end[order] > start[order]]
        # At one instant, spans close from the inside out before others open.
        span = np.concatenate([order[::-1], order])
        time = np.concatenate([end[order[::-1]], start[order]])
        steps = np.argsort(time, kind="stable")
        calls, after = self._calls, []
        for index, opens in zip(span[steps].tolist(), (steps >= len(order)).tolist(), strict=True):
            if calls.is_tangled:
                return Samples()
            if opens:
                calls.open(index, self._frame(spans[index][0]))
            else:
                calls.close(index)
            after.append(calls.stack)
        rows = weights.sliced(np.array(after[:-1], np.int32), time[steps], width * 1000, _TIME)
        return rows.replace(time=rows.time / 1000, weight=rows.weights() / 1000)

    def _frame(self, event: Event) -> int:
        name, category = key = str(event.get("name") or "(unnamed)"), str(event.get("cat") or "")
        if name in TIME_MARKS:
            return NONE
        if key not in self._frames:
            func = self._builder.func(name)
            self._frames[key] = self._builder.frame(func, category=self._markers.category(category))
        return self._frames[key]


def _calls_among(spans: Sequence[Span]) -> list[tuple[Event, Event | None]]:
    """Asynchronous spans are no calls: they overlap freely, and their thread does other work."""
    return [
        (first, last)
        for first, last in spans
        if first and first.get("ph") in ("B", "X") and not _is_clangs_total(first)
    ]


def _is_clangs_total(event: Event) -> bool:
    """`-ftime-trace` repeats the sum of each kind of span as a span on a thread of its own."""
    arguments = event.get("args")
    return type(arguments) is dict and "avg ms" in arguments and "count" in arguments


def _edges(spans: Sequence[tuple[Event, Event | None]]) -> Floats:
    """Return a row of starts and one of ends, in microseconds. An unknown end is NaN."""
    start = values.floats([first["ts"] for first, _ in spans], "the events' times")
    length = values.floats([f.get("dur") if f["ph"] == "X" else None for f, _ in spans], "dur")
    closed = values.floats([last["ts"] if last else None for _, last in spans], "the events' times")
    # Rounded to nanoseconds, so that a span that ends as the next starts does not overlap it.
    return np.round([start, np.where(np.isnan(closed), start + length, closed)], 3)
