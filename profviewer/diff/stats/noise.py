"""Intervals for differences of weight. docs/verdicts.md explains the methods."""

from __future__ import annotations

import dataclasses
from typing import Protocol

import numpy as np

from profviewer.diff.stats.runs import RunSet
from profviewer.frozen import frozen
from profviewer.model.table import Bools, Floats, Ints

FALSE_ALARMS = 0.045
"""The most that the chance of any false verdict in a whole comparison may be."""
TOLERANCE = 0.05
"""Weight counts as unchanged only if its interval lies within this fraction of it."""


@frozen()
class Intervals:
    """One item for each row of weights. All are means per run."""

    base: Floats
    new: Floats
    excess: Floats  # new - base, less what the machine's speed explains
    error: Floats  # the standard error of that
    low: Floats
    high: Floats
    detectable: Floats  # the smallest change that would be found four times in five

    def take(self, rows: Ints) -> Intervals:
        return Intervals(*(column[rows] for column in vars(self).values()))

    def including_zero(self, rows: Bools) -> Intervals:
        low = np.where(rows, np.minimum(self.low, 0), self.low)
        return dataclasses.replace(
            self, low=low, high=np.where(rows, np.maximum(self.high, 0), self.high)
        )

    @property
    def delta(self) -> Floats:
        return self.new - self.base

    @property
    def size(self) -> Floats:
        """The mean of both sides, which swapping them leaves alone."""
        return (np.abs(self.base) + np.abs(self.new)) / 2

    @property
    def sign(self) -> Ints:
        """1 where the interval lies above zero, -1 below, and 0 where it holds zero."""
        return (self.low > 0).astype(np.int8) - (self.high < 0)

    @property
    def reach(self) -> Floats:
        """The largest change, either way, that the interval allows."""
        return np.maximum(-self.low, self.high)

    @property
    def decided(self) -> Bools:
        """The weight changed, is known to have stood still, or was counted exactly."""
        is_exact = (self.error == 0) & (self.size > 0)
        return is_exact | (self.sign != 0) | (self.reach <= TOLERANCE * self.size)


class Noise(Protocol):
    """How weights differ between the sides by chance. Weights have a column for each run."""

    @property
    def runs(self) -> RunSet: ...

    @property
    def shift(self) -> float:
        """The log of the factor between the sides that is put down to the machine."""

    @property
    def least(self) -> float:
        """The floor: a smaller relative change of one function is never a verdict."""

    @property
    def false_alarms(self) -> float:
        """The chance of any false verdict on a function, which all their tests share."""

    def intervals(self, weights: Floats, risk: Floats | float) -> Intervals:
        """Bound each row's change, missing with probability `risk` if it has not changed."""

    def total(self, weights: Floats) -> Intervals:
        """The same for one row that holds everything."""


def share_out(weights: Floats, budget: float) -> Floats:
    """Divide a false-alarm budget among rows, mostly by weight (a weighted Bonferroni bound)."""
    size = np.abs(weights).sum(axis=1)
    # Heavy functions matter most. Past a tenth of the total they have samples to spare.
    claim = np.minimum(size / (size.sum() or 1), 0.1) ** 1.5
    return budget * (0.9 * claim / (claim.sum() or 1) + 0.1 / max(int(np.count_nonzero(size)), 1))
