"""Rows of boxes, laid out for only the part of a chart that is on screen."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from profviewer.frozen import frozen
from profviewer.model.table import NONE, Bools, Floats, Ints
from profviewer.system.progress import SILENT, Progress

_STEP_PIXELS = 2000


class Window(NamedTuple):
    """The part of a chart that is on screen."""

    start: float
    end: float
    rows: range
    pixel: float  # the width of one; narrower boxes may be merged or left out


class Box(NamedTuple):
    """One rectangle of a chart."""

    row: int
    left: float
    right: float
    node: int  # NONE for several boxes that are too narrow to tell apart


@frozen(eq=False)
class Boxes:
    """Boxes as columns, sorted by row and then from left to right. They do not overlap."""

    row: Ints
    left: Floats
    right: Floats
    node: Ints

    @classmethod
    def of_row(cls, row: int, left: Floats, right: Floats, node: Ints) -> Boxes:
        return cls(np.full(len(node), row), left, right, node)

    @classmethod
    def concat(cls, parts: Sequence[Boxes]) -> Boxes:
        parts = [cls.of_row(0, np.zeros(0), np.zeros(0), np.zeros(0, np.intp)), *parts]
        names = ("row", "left", "right", "node")
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, at: int) -> Box:
        return Box(self.row.item(at), self.left.item(at), self.right.item(at), self.node.item(at))

    def take(self, which: Ints | Bools) -> Boxes:
        return Boxes(self.row[which], self.left[which], self.right[which], self.node[which])

    def at(self, row: int, x: float, slack: float = 0) -> Box | None:
        """Return the box that holds `x`, or failing that one within `slack` of it."""
        first, last = self.row.searchsorted([row, row + 1]).tolist()
        if first == last:
            return None
        distance = np.maximum(self.left[first:last] - x, x - self.right[first:last])
        return self[first + int(distance.argmin())] if distance.min() <= slack else None


class BoxLayout(Protocol):
    """A chart of call nodes. Any of it may be slow the first time, so ask on a worker."""

    @property
    def row_count(self) -> int: ...

    def boxes(self, window: Window, progress: Progress = SILENT) -> Boxes: ...

    def find(self, node: int, start: float, end: float) -> Box | None:
        """Return the node's box; of several, the one that fills most of `start` to `end`."""


def step_vertically(layout: BoxLayout, box: Box, rows: int) -> Box | None:
    """Return the parent of a box (`rows` is -1) or its widest child (1)."""
    row = box.row + rows
    if not 0 <= row < layout.row_count:
        return None
    # A child can be any amount narrower than its parent.
    for pixels in (_STEP_PIXELS, np.inf):
        pixel = (box.right - box.left) / pixels
        found = layout.boxes(Window(box.left, box.right, range(row, row + 1), pixel))
        overlap = np.minimum(found.right, box.right) - np.maximum(found.left, box.left)
        overlap[found.node == NONE] = 0
        if overlap.max(initial=0) > (box.right - box.left) * 1e-9:
            # Of equals, the first; their ends are sums that may differ in the last digit.
            return found[int(np.argmax(overlap >= overlap.max() * (1 - 1e-9)))]
    return None


def step_sideways(
    layout: BoxLayout, box: Box, direction: int, extent: tuple[float, float], pixel: float
) -> Box | None:
    """Return the nearest box to the right (1) or left (-1) that would show at this zoom."""
    edge, limit = (box.right, extent[1]) if direction > 0 else (box.left, extent[0])
    reach = pixel * _STEP_PIXELS
    while True:
        far = edge + direction * reach
        window = Window(
            min(edge, far), max(edge, far), range(box.row, box.row + 1), reach / _STEP_PIXELS
        )
        found = layout.boxes(window)
        beyond = ((found.left + found.right) / 2 - edge) * direction > 0
        if len(places := np.flatnonzero(beyond & (found.node != NONE))):
            return found[places.item(0 if direction > 0 else -1)]
        if (far - limit) * direction >= 0:
            return None
        reach *= 4
