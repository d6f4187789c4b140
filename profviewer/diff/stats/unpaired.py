"""Noise between runs of which nothing is known: the machine may have changed between the sides."""

from __future__ import annotations

import dataclasses
import math

import numpy as np

from profviewer.diff.stats.distributions import normal_bound
from profviewer.diff.stats.drift import SENSITIVITIES, Drift, sensitivity
from profviewer.diff.stats.noise import FALSE_ALARMS, Intervals
from profviewer.diff.stats.runs import RunSet
from profviewer.frozen import frozen
from profviewer.model.table import Floats

_TOTAL_RISK = 0.005
_PRIOR_FREEDOM = 20
_PLAUSIBLE = 0.1
_RESTLESS = 6


@frozen()
class UnpairedNoise:
    drift: Drift
    false_alarms = FALSE_ALARMS

    @property
    def runs(self) -> RunSet:
        return self.drift.runs

    @property
    def shift(self) -> float:
        return self.drift.shift

    @property
    def least(self) -> float:
        return self.drift.least

    def intervals(self, weights: Floats, risk: Floats | float) -> Intervals:
        return _intervals(weights, self.drift, risk)

    def total(self, weights: Floats) -> Intervals:
        found = self.intervals(weights, _TOTAL_RISK)
        # A change that all functions share is taken for drift, up to its limit.
        hidden = math.expm1(self.drift.limit) * found.size + found.error
        return dataclasses.replace(found, detectable=np.maximum(found.detectable, hidden))


def _intervals(weights: Floats, drift: Drift, risk: Floats | float) -> Intervals:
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
    belief, residual = sensitivity(runs, residual, run_sampling + drift.spread**2)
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
    # The margin grows with the change itself, and the spread is estimated, so allow a whole error.
    margin = (high - low) / 2
    margin *= 1 + np.minimum(margin, 2 * size) / np.maximum(size, 1e-300) / 4
    low, high = np.minimum(low, delta), np.maximum(high, delta)
    return Intervals(base, new, excess, error, low, high, margin + error)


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
