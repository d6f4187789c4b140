"""The stack chart's layout: a box for each stretch of time that a call node stays on the stack."""

from __future__ import annotations

import numpy as np

from profviewer.analysis.axis import is_timed
from profviewer.analysis.charts.boxes import Box, Boxes, Window
from profviewer.analysis.engine import structure_of
from profviewer.analysis.tree.nodes import CallNodes
from profviewer.analysis.view import View
from profviewer.frozen import frozen
from profviewer.model.table import NONE, Floats, Ints, follow
from profviewer.system.progress import SILENT, Progress


@frozen(eq=False)
class Lane:
    """One thread's rows. A sample lasts until the thread's next, and the last for one interval."""

    thread: int
    top: int  # the row of its roots; a heading, if any, is the row before
    depth: int
    samples: slice  # its rows of the view's samples
    edges: Floats  # when each sample starts, and the last one ends
    node: Ints  # each sample's leaf; NONE if it is filtered out
    length: Ints  # of each sample's stack
    shared: Ints  # at each edge, how many frames stay on the stack

    def holding(self, times: Floats) -> Ints:
        """Return the sample in progress at each time; -1 or the count outside them all."""
        return self.edges.searchsorted(times, side="right") - 1


class StackLayout:
    """Lays out the boxes of a stack chart, with a lane for each thread. Positions are times.

    The view's time range plays no part, so zooming can reuse a layout.
    """

    def __init__(self, view: View) -> None:
        self.nodes = nodes = view.nodes
        self._levels = np.append(0, np.cumsum(np.bincount(nodes.depth)))
        key = ("shared depths", structure_of(view.query))
        shared = view.engine.cached(key, lambda: shared_depths(nodes))
        leaf = np.where(view.passing, nodes.of_sample, NONE)
        length = follow(nodes.depth, leaf) + 1
        self.headed = len(view.samples.threads) > 1
        self.lanes: list[Lane] = []
        self.row_count = 0
        for thread in view.samples.threads:
            rows = view.samples.rows_of(thread)
            if depth := int(length[rows].max(initial=0)):
                time, own = view.samples.time[rows], length[rows]
                staying = np.minimum(shared[rows][1:], np.minimum(own[:-1], own[1:]))
                edges = np.append(time, _end_of(view, time[-1]))
                top = self.row_count + self.headed
                lane = Lane(thread, top, depth, rows, edges, leaf[rows], own, np.pad(staying, 1))
                self.lanes.append(lane)
                self.row_count = top + depth
        self._tops = np.array([lane.top for lane in self.lanes], np.int64)

    def lane_of(self, row: int) -> Lane | None:
        """Return the lane that has this row, or has it as its heading."""
        at = int(self._tops.searchsorted(row + self.headed, side="right")) - 1
        return self.lanes[at] if at >= 0 and row < self.row_count else None

    def boxes(self, window: Window, progress: Progress = SILENT) -> Boxes:
        """Lay out a window. Where boxes are narrower than a pixel, one of them stands for it."""
        parts, probes = [], {}
        for row in window.rows:
            progress.check()
            lane = self.lane_of(row)
            if lane is not None and row >= lane.top:
                if lane.top not in probes:
                    probes[lane.top] = _probe(lane, window)
                parts.append(self._row(lane, row - lane.top, probes[lane.top]))
        return Boxes.concat(parts)

    def find(self, node: int, start: float, end: float) -> Box | None:
        nodes, best, most = self.nodes, None, 0.0
        for lane in self.lanes:
            first, last = lane.holding(np.array([start, end])).tolist()
            first = max(first, 0)
            place = follow(nodes.start, lane.node[first : last + 1])
            under = np.flatnonzero((place >= nodes.start[node]) & (place < nodes.stop[node]))
            found = self._row(lane, nodes.depth.item(node), under + first)
            overlap = np.minimum(found.right, end) - np.maximum(found.left, start)
            if overlap.max(initial=0) > most:
                best, most = found[int(overlap.argmax())], overlap.max()
        return best

    def rows_in(self, box: Box) -> slice:
        """Return the rows of the view's samples that a box spans."""
        lane = self.lane_of(box.row)
        assert lane is not None
        middle = lane.holding(np.array([box.left]))
        first, last = _runs(lane, box.row - lane.top, middle)
        return slice(lane.samples.start + first.item(0), lane.samples.start + last.item(0))

    def _row(self, lane: Lane, depth: int, samples: Ints) -> Boxes:
        """Return the boxes at a depth that hold any of these samples, which must ascend."""
        first, last = _runs(lane, depth, samples[lane.length[samples] > depth])
        # Within a level nodes are in depth-first order, so an ancestor can be searched for.
        low, high = self._levels[depth : depth + 2].tolist()
        start = self.nodes.start
        node = start[low:high].searchsorted(start[lane.node[first]], side="right") + (low - 1)
        return Boxes.of_row(lane.top + depth, lane.edges[first], lane.edges[last], node)


def _end_of(view: View, last: float) -> float:
    """Rows that were laid end to end fill the profile's range."""
    profile, end = view.profile, last + view.profile.meta.interval
    if len(profile.threads) == 1 and profile.meta.recorded_range and not is_timed(profile):
        return max(last, profile.meta.recorded_range[1])
    return end


def _probe(lane: Lane, window: Window) -> Ints:
    """Return the samples in a window, or, if they outnumber its pixels, one for each pixel."""
    count = len(lane.node)
    first = max(int(lane.edges.searchsorted(window.start, side="right")) - 1, 0)
    last = min(int(lane.edges.searchsorted(window.end)), count)
    if (last - first) * window.pixel <= window.end - window.start:
        samples = np.arange(first, last)
        return samples[lane.edges[samples + 1] > lane.edges[samples]]
    # On a grid that panning does not move, so that the picture does not shimmer.
    grid = np.arange(window.start // window.pixel, window.end // window.pixel + 1) + 0.5
    probed = np.unique(lane.holding(grid * window.pixel))
    return probed[(probed >= first) & (probed < last)]


def _runs(lane: Lane, depth: int, samples: Ints) -> tuple[Ints, Ints]:
    """Return the first sample of each run that holds some of `samples`, and the one after it."""
    if not len(samples):
        return samples, samples
    low = _nearest_break(lane.shared, depth, samples.item(0), -1)
    high = _nearest_break(lane.shared, depth, samples.item(-1) + 1, 1)
    breaks = np.flatnonzero(lane.shared[low : high + 1] <= depth) + low
    runs = np.unique(breaks.searchsorted(samples, side="right"))
    return breaks[runs - 1], breaks[runs]


def _nearest_break(shared: Ints, depth: int, edge: int, direction: int) -> int:
    """Search outwards in growing steps. The first and last edges are breaks at any depth."""
    ahead, reach = shared[edge::direction], 256
    while not (broken := ahead[:reach] <= depth).any():
        reach *= 16
    return edge + direction * int(broken.argmax())


def shared_depths(nodes: CallNodes) -> Ints:
    """Return how many frames, from the root, each sample's stack shares with the one before."""
    tip = nodes.tip_of_sample
    shared = follow(nodes.depth, nodes.of_sample) + 1
    before = np.append(NONE, tip[:-1])[: len(tip)]
    shared[before == NONE] = 0
    asked = np.flatnonzero((tip != before) & (tip != NONE) & (before != NONE))
    if not len(asked):
        return shared
    # Depth-first, the shallowest node after one tip and up to another is where their paths part.
    depth_first = np.empty(len(nodes), np.int32)
    depth_first[nodes.start] = nodes.depth
    places = nodes.start[nodes.tip_node]
    least = np.minimum.reduceat(depth_first[: places[-1] + 1], places[:-1] + 1)
    low, high = np.minimum(tip, before)[asked], np.maximum(tip, before)[asked]
    powers = np.frexp(high - low)[1].astype(np.int8) - 1
    # `least[i]` covers `size` neighbouring pairs of tips; two such spans cover any range.
    for power in range(int(powers.max()) + 1):
        size, now = 1 << power, np.flatnonzero(powers == power)
        shared[asked[now]] = np.minimum(least[low[now]], least[high[now] - size])
        least = np.minimum(least[:-size], least[size:])
    return shared
