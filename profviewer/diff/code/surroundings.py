"""Telling a change of cost from cost that only went to other rows.

Samples slide along when instructions are scheduled anew, and a line's cost goes to other rows when
its code is copied or a call is inlined. In each case the sum over the surroundings stays.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from profviewer.model.table import NONE, Floats, Ints, follow

_SLIDE_ROWS = 4


class Surroundings:
    """The changes of an aligned table's cost, summed in each of several ways."""

    def __init__(
        self,
        groupings: Sequence[tuple[Ints, Ints]],
        rows: tuple[Ints, Ints],
        totals: tuple[Floats, Floats],
        selfs: tuple[Floats, Floats],
        shift: float,
    ) -> None:
        signs = np.array([[-math.exp(shift)], [1]])
        self._signed = np.abs(totals) * signs
        self._self_change = (np.abs(selfs) * signs).sum(axis=0)
        self._groupings = []
        for grouping in groupings:
            groups = np.where(self._signed, list(map(follow, grouping, rows)), NONE)
            known = groups != NONE
            self._groupings.append((groups, np.bincount(groups[known], self._signed[known])))

    def confirm(self, start: int, stop: int) -> bool:
        """Whether at least half of these rows' change is still there in every wider sum."""
        signed, selfs = self._signed[:, start:stop], self._self_change
        change = signed.sum()
        above, below = selfs[max(start - _SLIDE_ROWS, 0) : start], selfs[stop : stop + _SLIDE_ROWS]
        sums = [change + above.sum() + below.sum()]
        for groups, changes in self._groupings:
            own = groups[:, start:stop]
            sums.append(changes[np.unique(own[own != NONE])].sum() + signed[own == NONE].sum())
        return all(total * change >= change**2 / 2 for total in sums)
