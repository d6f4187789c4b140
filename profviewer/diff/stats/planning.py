"""How many more runs would decide what is still open."""

from __future__ import annotations

import math

import numpy as np

from profviewer.diff.stats.distributions import student_bounds
from profviewer.diff.stats.noise import TOLERANCE, Intervals, Noise
from profviewer.model.table import Floats, Ints

MOST_RUNS = 1000
_RISK = 0.005
# An interval this narrow either leaves out zero or lies within the tolerance.
_DECISIVE = TOLERANCE / 2
_COUNTS = np.arange(3, MOST_RUNS + 1)


def pairs_needed(spread: Floats | float) -> Ints:
    """The pairs that decide a weight whose relative difference has this standard deviation."""
    allowed = _DECISIVE * np.sqrt(_COUNTS) / student_bounds(_RISK, _COUNTS - 1.0)
    return _COUNTS[0] + allowed.searchsorted(spread)


def more_runs(rows: Intervals, noise: Noise) -> Floats:
    """The further runs a side that each row needs: 0 if decided, NaN if no number will do."""
    count = min(noise.runs.base_count, len(noise.runs.quantum) - noise.runs.base_count)
    margin = (rows.high - rows.low) / 2 / np.where(rows.size, rows.size, 1)
    needed = pairs_needed(margin * math.sqrt(count) / student_bounds(_RISK, count + 3))
    helps = (needed <= MOST_RUNS) & (noise.least < _DECISIVE)
    return np.where(rows.decided, 0, np.where(helps, np.maximum(needed - count, 1), np.nan))
