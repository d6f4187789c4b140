"""Noise where every event was counted, as by callgrind: only the program itself can vary."""

from __future__ import annotations

import numpy as np

from profviewer.diff.stats.distributions import student_bound
from profviewer.diff.stats.noise import FALSE_ALARMS, Intervals
from profviewer.diff.stats.runs import RunSet
from profviewer.frozen import frozen
from profviewer.model.table import Floats

# Another folder or environment variable moves the stack, and costs the loader some instructions.
TRIVIAL_SHARE = 0.001
_TRIVIAL_EVENTS = 1000
_RISK = 0.001


@frozen()
class CountedNoise:
    """An interval is the change itself, widened only if the runs of a side disagree."""

    runs: RunSet
    trivial: float  # a change of any function that is too small for a verdict
    shift: float = 0.0
    least: float = TRIVIAL_SHARE
    false_alarms: float = FALSE_ALARMS

    @staticmethod
    def of(weights: Floats, base_count: int, quantum: Floats) -> CountedNoise:
        """`quantum` is the weight of one event in each run."""
        whole = np.abs(weights).sum(axis=0).mean()
        trivial = min(_TRIVIAL_EVENTS * quantum.mean(), TRIVIAL_SHARE * whole)
        return CountedNoise(RunSet(base_count, quantum, np.ones(len(quantum))), float(trivial))

    def intervals(self, weights: Floats, risk: Floats | float) -> Intervals:
        """Few rows vary at all, so each gets the same small risk."""
        runs = self.runs
        (base, new), error, margin = runs.means(weights), *np.zeros((2, len(weights)))
        if runs.freedom:
            squares = sum(weights[:, s].var(axis=1) * weights[:, s].shape[1] for s in runs.sides)
            error = np.sqrt(squares / runs.freedom * runs.mean_variance)
            margin = student_bound(_RISK / 2, runs.freedom) * error
        delta = new - base
        trivial = np.maximum(self.trivial, self.least * (np.abs(base) + np.abs(new)) / 2)
        detectable = np.maximum(trivial, margin)
        found = Intervals(base, new, delta, error, delta - margin, delta + margin, detectable)
        return found.including_zero(np.abs(delta) <= trivial)

    def total(self, weights: Floats) -> Intervals:
        return self.intervals(weights, _RISK)
