"""Intervals for differences of weight. docs/compare.md explains the method."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

import numpy as np

from profviewer.diff.stats.distributions import normal_bound
from profviewer.diff.stats.drift import SENSITIVITIES, Drift
from profviewer.model.table import Bools, Floats, Ints

FALSE_ALARMS = 0.045
"""The chance of any false verdict in a whole comparison, which all its tests share."""
_PRIOR_FREEDOM = 20
_PLAUSIBLE = 0.1
_RESTLESS = 6


@dataclass(frozen=True)
class Intervals:
    """One item for each row of weights. All are means per run."""

    base: Floats
    new: Floats
    excess: Floats  # new - base, less what drift explains
    error: Floats  # the standard error of that
    low: Floats
    high: Floats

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
    def sign(self) -> Ints:
        """1 where the interval lies above zero, -1 below, and 0 where it holds zero."""
        return (self.low > 0).astype(np.int8) - (self.high < 0)


def share_out(weights: Floats, budget: float) -> Floats:
    """Divide a false-alarm budget among rows, mostly by weight (a weighted Bonferroni bound)."""
    size = np.abs(weights).sum(axis=1)
    # Heavy functions matter most. Past a tenth of the total they have samples to spare.
    claim = np.minimum(size / (size.sum() or 1), 0.1) ** 1.5
    return budget * (0.9 * claim / (claim.sum() or 1) + 0.1 / max(int(np.count_nonzero(size)), 1))


def intervals(weights: Floats, drift: Drift, risk: Floats | float) -> Intervals:
    """Bound each row's change, missing with probability `risk` if it has not changed."""
    runs, ratio = drift.runs, float(np.exp(drift.shift))
    base, new = runs.means(weights)
    base_quantum, new_quantum = runs.mean_quanta()
    # The row's size in the new runs, had it only drifted: both sides' samples estimate it.
    size_base, size_new = runs.means(np.abs(weights))
    size = (size_base / base_quantum + size_new / new_quantum) / (
        1 / (ratio * base_quantum) + 1 / new_quantum
    )
    sampling = size * (new_quantum + ratio * base_quantum)
    residual, run_sampling = runs.residuals(np.abs(weights))
    # The more a function's runs disagree beside its neighbours', the likelier it has moods.
    unrest = (residual**2 / run_sampling).sum(axis=1) / max(runs.freedom, 1) / drift.calm
    belief, residual = runs.sensitivity(residual, run_sampling + drift.spread**2)
    spread = _own_spread(residual, run_sampling, drift)
    between_runs = size**2 * (spread**2 * runs.mean_variance + drift.shift_variance)
    error = np.sqrt(sampling + between_runs)
    # An estimated spread gives heavier tails than a known one: the first term of Student's t.
    freedom = drift.freedom * ((sampling + between_runs + 1e-300) / (between_runs + 1e-300)) ** 2
    tail = np.broadcast_to(np.asarray(risk) / 2, size.shape)[:, None]
    # Taken of the sides' mean, so that swapping them only changes its sign.
    offsets = size[:, None] * 2 * np.tanh(SENSITIVITIES * drift.shift / 2)
    if drift.shift < 0:
        belief, offsets = belief[:, ::-1], offsets[:, ::-1]

    # Counts are whole, so allow for half a sample more.
    step = max(ratio * base_quantum, new_quantum) / 2
    # However many samples there are, and however well the runs agree, a machine has moods.
    least = drift.least * np.minimum(ratio * size_base, size_new)
    least = (least * np.clip(unrest / _RESTLESS, 1, 2))[:, None]

    def reach(offsets: Floats, belief: Floats) -> Floats:
        """How far up noise reaches, given offsets in descending order and the belief in each."""
        chance = np.cumsum(belief, axis=1)
        z = normal_bound(tail / np.maximum(chance, 1e-300))
        z = z * (1 + (z**2 + 1) / (4 * freedom[:, None]))
        margin = np.maximum(z * error[:, None] + step, least * (chance > _PLAUSIBLE))
        return np.where(chance > tail, offsets + margin, 0).max(axis=1)

    excess, delta = new - ratio * base, new - base
    low = excess - reach(offsets[:, ::-1], belief[:, ::-1])
    high = excess + reach(-offsets, belief)
    return Intervals(base, new, excess, error, np.minimum(low, delta), np.maximum(high, delta))


def detectable(share: float, total: float, drift: Drift) -> float:
    """The relative slowdown of a function with this share that is found four times in five."""
    slowdown, steady = 0.0, share * total * np.exp(drift.shift)
    # The margin grows with the slowdown itself, so go round a few times.
    for _ in range(4):
        weights = share * total * np.ones((1, 1)) * drift.runs.speed
        weights[:, drift.runs.sides[1]] *= np.exp(drift.shift) * (1 + slowdown)
        found = intervals(weights, drift, FALSE_ALARMS * share)
        # 0.84 errors would do if the spread were known, not estimated.
        slowdown = float(found.excess[0] - found.low[0] + found.error[0]) / steady
    return slowdown


def _own_spread(residual: Floats, sampling: Floats, drift: Drift) -> Floats:
    """Each row's run-to-run spread: the typical one, raised if its own runs disagree."""
    freedom = drift.runs.freedom
    if not freedom:
        return np.full(len(residual), drift.spread)
    precision = 1 / (sampling + drift.spread**2)
    surprise = (residual**2 * precision).sum(axis=1) / freedom
    # A little disagreement is luck, and is shrunk away. Much of it is the function's nature.
    shrunk = (_PRIOR_FREEDOM + freedom * surprise) / (_PRIOR_FREEDOM + freedom)
    inflation = np.maximum(np.maximum(shrunk, 1.5 * (surprise - 1.5)), 1)
    return np.sqrt(drift.spread**2 + (inflation - 1) / precision.mean(axis=1))
