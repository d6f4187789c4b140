"""Joining the recorded rows of one thread into markers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from profviewer.analysis.query import TimeRange
from profviewer.model.payloads import Payload
from profviewer.model.table import NONE, Floats, Ints, follow
from profviewer.model.tables import Markers, Phase


class Pairing:
    """Joins the start and end rows of one thread's markers.

    Each row begins as a marker. Joining gives the end row the start's time, and drops the start.
    """

    def __init__(self, markers: Markers, span: TimeRange) -> None:
        self.markers, self.span = markers, span
        self.start: Floats = np.where(np.isnan(markers.start), markers.end, markers.start)
        self.end: Floats = markers.end.copy()
        self.opening: Ints = np.full(len(markers), NONE, np.int32)
        self.kept = np.ones(len(markers), np.bool_)
        self.incomplete = np.zeros(len(markers), np.bool_)

    def payloads(self, rows: Ints) -> Iterable[tuple[int, Payload]]:
        get, items = self.markers.payloads.get, self.markers.payload[rows].tolist()
        return zip(rows.tolist(), (get(item) or {} for item in items), strict=True)

    def by_phase(self, rows: Ints, names: Ints) -> None:
        """Let each end close the latest open start of its name."""
        rows = rows[self.markers.phase[rows] >= Phase.START]
        rows = rows[np.argsort(names[rows], kind="stable")]
        opens = self.markers.phase[rows] == Phase.START
        # As with brackets, a start and its end are adjacent among the rows of one nesting depth.
        depth = np.cumsum(np.where(opens, 1, -1)) + ~opens
        order = np.lexsort((depth, names[rows]))
        rows, opens, depth = rows[order], opens[order], depth[order]
        same = (depth[1:] == depth[:-1]) & (names[rows[1:]] == names[rows[:-1]])
        at = np.flatnonzero(same & opens[:-1] & ~opens[1:])
        self._join(rows[at], rows[at + 1])
        alone = self.kept[rows] & (self.opening[rows] == NONE)
        self._leave_open(rows[alone & opens])
        self._leave_unopened(rows[alone & ~opens])

    def by_request(self, rows: Ints) -> None:
        """Pair network markers by their ids."""
        waiting: dict[str, int] = {}
        pairs, unfinished, unopened = [], [], []
        for row, payload in self.payloads(rows):
            earlier = waiting.pop(request := str(payload.get("id")), None)
            if payload.get("status") == "STATUS_START":
                waiting[request] = row
                unfinished += [] if earlier is None else [earlier]
            elif earlier is not None:
                pairs.append((earlier, row))
            else:
                unopened.append(row)
        self.end[rows] = np.fmax(self.start[rows], self.end[rows])
        self._join(*np.array(pairs, np.int32).reshape(-1, 2).T)
        self._leave_open(np.array([*unfinished, *waiting.values()], np.int32))
        self._leave_unopened(np.array(unopened, np.int32))

    def by_window(self, rows: Ints) -> None:
        """Let each screenshot last until its window's next one, or until the window closes."""
        shown: dict[str, int] = {}
        for row, payload in self.payloads(rows):
            if (earlier := shown.pop(window_of(payload), None)) is not None:
                self.end[earlier] = self.start[row]
            if "url" in payload:
                shown[window_of(payload)] = row
        last = list(shown.values())
        self.end[last] = np.maximum(self.start[last], self.span[1])

    def inherited(self, values: Ints) -> Ints:
        """Return each row's value, or its opening row's where it has none."""
        return np.where(values >= 0, values, follow(values, self.opening))

    def _join(self, first: Ints, last: Ints) -> None:
        self.start[last], self.opening[last], self.kept[first] = self.start[first], first, False

    def _leave_open(self, rows: Ints) -> None:
        self.end[rows], self.incomplete[rows] = np.maximum(self.start[rows], self.span[1]), True

    def _leave_unopened(self, rows: Ints) -> None:
        self.start[rows], self.incomplete[rows] = np.minimum(self.start[rows], self.span[0]), True


def window_of(payload: Payload) -> str:
    return str(payload.get("windowID", ""))


def number(value: Any) -> float | None:
    """Return a payload's value if it is a number. Payloads may hold anything."""
    return float(value) if type(value) in (int, float) else None
