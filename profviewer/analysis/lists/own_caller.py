"""Which of the user's functions led to someone else's."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.analysis.arrays import sum_by
from profviewer.analysis.owners.ownership import ownership
from profviewer.analysis.view import View
from profviewer.model.forest import nearest
from profviewer.model.table import NONE, follow, gather


def nearest_own_caller(view: View, funcs: Sequence[int]) -> int:
    """Return the user's function from which most of these functions' weight was reached.

    It is NONE if they are the user's themselves, or no stack leads from the user's code to them.
    """
    rows, is_mine = view.rows, ownership(view.profile).is_mine
    if is_mine[list(funcs)].any():
        return NONE
    calls = follow(nearest(rows.parent, np.isin(rows.func, funcs)), rows.of_sample)
    callers = follow(rows.func, follow(nearest(rows.parent, gather(is_mine, rows.func)), calls))
    weights = sum_by(callers, np.abs(view.sample_weights), len(is_mine))
    return int(weights.argmax()) if weights.any() else NONE
