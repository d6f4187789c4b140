"""The rows of the marker chart: grouped by category and name, stacked where markers overlap."""

from __future__ import annotations

import heapq

import numpy as np

from profviewer.analysis.arrays import run_starts
from profviewer.analysis.charts.boxes import Boxes, Window
from profviewer.analysis.lists.markers import MarkerListing, alphabetical
from profviewer.analysis.markers.kinds import NETWORK
from profviewer.model.table import NONE, Floats, Ints

_LEAST_WIDTH = 2  # pixels


class Lanes:
    """Rows of markers that do not overlap. Markers are named by their rows in the marker list."""

    def __init__(self, listing: MarkerListing, row: Ints, group: Ints) -> None:
        """`row` and `group` say where each listed marker goes. No row may be empty."""
        order = np.argsort(row, kind="stable")
        self.listing, self.order = listing, listing.rows[order]
        self.left, self.right = listing.markers.start[self.order], listing.markers.stop[self.order]
        self.offsets = np.append(np.flatnonzero(run_starts(row[order])), len(order))
        self.heads = run_starts(group[order][self.offsets[:-1]])  # the row starts a group

    def __len__(self) -> int:
        return len(self.heads)

    def first_of(self, row: int) -> int:
        return self.order.item(self.offsets[row])

    def row_of(self, marker: int) -> int:
        places = np.flatnonzero(self.order == marker)
        return int(self.offsets.searchsorted(places[0], side="right")) - 1 if len(places) else NONE

    def nearest(self, row: int, time: float, slack: float = np.inf) -> int:
        """Return the row's marker at a time, or the nearest within `slack`, or NONE."""
        if not 0 <= row < len(self):
            return NONE
        first, last = self.offsets[row : row + 2].tolist()
        after = first + int(self.left[first:last].searchsorted(time, side="right"))
        near = np.arange(max(after - 1, first), min(after + 1, last))
        distance = np.maximum(self.left[near] - time, time - self.right[near])
        return self.order.item(near[distance.argmin()]) if distance.min() <= slack else NONE

    def beside(self, marker: int, step: int) -> int:
        """Return the next or previous marker of the same row, or else this one."""
        row = self.row_of(marker)
        mine = self.order[self.offsets[row] : self.offsets[row + 1]]
        return mine.item(min(max(int((mine == marker).argmax()) + step, 0), len(mine) - 1))

    def boxes(self, window: Window) -> Boxes:
        """Return what is in sight: at most two boxes a pixel, however many markers there are."""
        parts = []
        edges = np.arange(round((window.end - window.start) / window.pixel) + 1)
        edges = window.start + edges * window.pixel
        for row in range(window.rows.start, min(window.rows.stop, len(self))):
            rows = slice(*self.offsets[row : row + 2].tolist())
            left, right = self.left[rows], self.right[rows]
            # Of the markers that start within one pixel, only the last can reach beyond it.
            seen = np.unique(left.searchsorted(edges, side="right") - 1)
            seen = seen[(seen >= 0) & (right[seen] >= window.start)]
            ends = np.maximum(right[seen], left[seen] + _LEAST_WIDTH * window.pixel)
            ends[:-1] = np.minimum(ends[:-1], left[seen][1:])
            parts.append(Boxes.of_row(row, left[seen], ends, self.order[rows][seen]))
        return Boxes.concat(parts)


def chart_lanes(listing: MarkerListing) -> Lanes:
    """The listing must be in order of start. A group's instants get a row of their own."""
    store, markers, rows = listing.store, listing.markers, listing.rows
    # Every request has a name of its own.
    name = np.where(store.of_type(markers, [NETWORK]), markers.type, markers.name)[rows]
    rank = alphabetical(name, store.texts)
    # The default category holds the leftovers, so it comes last.
    category, profile = markers.category[rows].astype(np.int64), store.profile
    category[category == profile.default_category] = len(profile.categories)
    group = category * (rank.max(initial=0) + 1) + rank
    group = np.unique(group, return_inverse=True)[1]
    start, end = markers.start[rows], markers.end[rows]
    lasting = np.flatnonzero(end > start)
    lane = np.zeros(len(rows), np.int64)
    lane[lasting] = 1 + stack_up(group[lasting], start[lasting], end[lasting])
    return Lanes(listing, group * (lane.max(initial=0) + 1) + lane, group)


def row_each(listing: MarkerListing) -> Lanes:
    rows = np.arange(len(listing))
    return Lanes(listing, rows, rows)


def stack_up(group: Ints, start: Floats, end: Floats) -> Ints:
    """Give each interval the lowest lane of its group that is free. They come in order of start."""
    count = len(start)
    # Where intervals nest, that lane is the number of others that are open. At one time, ends
    # come first, and the inner ones first among them.
    events = np.lexsort((np.concatenate([end[::-1], start]), np.concatenate([group[::-1], group])))
    opens, open_after = events >= count, np.empty(2 * count, np.int64)
    open_after[events] = np.cumsum(np.where(opens, 1, -1))
    lane = open_after[count:] - 1
    crossing = np.isin(group, group[lane != open_after[:count][::-1]])
    rows = np.flatnonzero(crossing)
    rows = rows[np.argsort(group[rows], kind="stable")]
    busy: list[tuple[float, int]] = []
    free: list[int] = []
    for row, first in zip(rows, run_starts(group[rows]), strict=True):
        if first:
            busy, free = [], []
        while busy and busy[0][0] <= start.item(row):
            heapq.heappush(free, heapq.heappop(busy)[1])
        lane[row] = taken = heapq.heappop(free) if free else len(busy)
        heapq.heappush(busy, (end.item(row), taken))
    return lane
