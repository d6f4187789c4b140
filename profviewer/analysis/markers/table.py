"""Markers as users see them: one row for each, however many rows recorded it."""

from __future__ import annotations

from typing import Self

import numpy as np

from profviewer.analysis.query import TimeRange
from profviewer.frozen import frozen
from profviewer.model.table import NONE, Bools, Floats, Ints, Table, column


@frozen(eq=False, kw_only=True)
class MarkerList(Table):
    """Markers as columns, with the start and end of each joined in one row.

    `name` and `type` are rows of the store's `texts`, where equal text has one row.
    """

    start: Floats = column(np.float64)
    end: Floats = column(np.float64, np.nan)  # NaN for an instant
    name: Ints = column()
    type: Ints = column(fill=NONE)
    category: Ints = column(np.int16)
    stack: Ints = column(fill=NONE)
    thread: Ints = column()
    opening: Ints = column(fill=NONE)  # the recorded row that started it, if that is another one
    row: Ints = column(fill=NONE)  # the recorded row that names it; NONE for jank
    incomplete: Bools = column(np.bool_, False)  # its start or its end was not recorded

    @property
    def stop(self) -> Floats:
        """The end, which for an instant is its start."""
        return np.fmax(self.start, self.end)

    def in_order(self) -> Self:
        """Sort by start, outer markers first."""
        if (self.start[1:] > self.start[:-1]).all():
            return self
        return self.take(np.lexsort((-self.stop, self.start)))

    def touching(self, span: TimeRange) -> Bools:
        return (self.start < span[1]) & (self.stop >= span[0])
