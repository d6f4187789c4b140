"""Noise between runs that were made in pairs: whatever the machine does, it does to both sides.

Run i of the base and run i of the new side are a pair. Each row is judged on its pairs'
differences, with no floor. If the machine's speed differs within pairs, the functions that did not
change measure it, and it is taken out.
"""

from __future__ import annotations

import dataclasses
import math

import numpy as np

from profviewer.diff.stats.distributions import always_valid_bounds, student_bounds
from profviewer.diff.stats.noise import Intervals
from profviewer.diff.stats.pair_changes import (
    PRIOR_FREEDOM,
    MeanChange,
    PairChanges,
    Typical,
    mean_change,
    pair_changes,
    typical_spread,
)
from profviewer.diff.stats.reference import SpeedReference, corrected_change, find_reference
from profviewer.diff.stats.runs import RunSet
from profviewer.frozen import frozen
from profviewer.model.table import Floats

TOTAL_RISK = 0.01
# A few pairs can all agree by luck. So the machine's speed is always taken to differ within a pair
# by this much, over the number of pairs.
_UNSEEN_IN_DUET = 0.12
_UNSEEN_IN_TURNS = 0.3
_VOTERS = 300


@frozen()
class PairedNoise:
    runs: RunSet
    sequential: bool  # the results decided when to stop
    typical: Typical
    reference: SpeedReference | None = None
    least = 0.0

    @property
    def false_alarms(self) -> float:
        """Bounds that hold at every look use little of their risk in a few dozen looks."""
        return 0.04 if self.sequential else 0.03

    @property
    def count(self) -> int:
        return self.runs.base_count

    @property
    def shift(self) -> float:
        return 0.0 if self.reference is None else float(self.reference.change.mean())

    def bounds(self, risk: Floats | float, freedom: Floats | float, count: int) -> Floats:
        """How many standard errors a change must reach, with this many pairs."""
        if self.sequential:
            return always_valid_bounds(risk, freedom, count)
        return student_bounds(risk, freedom)

    def total(self, weights: Floats) -> Intervals:
        return self.plain_intervals(weights, TOTAL_RISK)

    def plain_intervals(self, weights: Floats, risk: Floats | float) -> Intervals:
        """Leave the machine's speed in."""
        changes = pair_changes(weights, self.runs)
        return self._around(
            mean_change(changes.pairs, changes, self.typical), changes, weights, risk
        )

    def intervals(self, weights: Floats, risk: Floats | float) -> Intervals:
        changes = pair_changes(weights, self.runs)
        plain = mean_change(changes.pairs, changes, self.typical)
        found = self._around(plain, changes, weights, risk)
        if (reference := self.reference) is None:
            return found
        corrected = corrected_change(changes, reference)
        relative = self._around(corrected, changes, weights, risk)
        # A row that differs from the rest has changed, or else the rest has. Take the story that
        # needs the smaller whim of the machine, allowing that one change is likelier than many.
        odds = 2 * math.log(reference.voters)
        likelier = plain.mean**2 + odds * reference.whim > self.shift**2
        changed = likelier & (relative.sign != 0)
        # A change that all share is taken out too, so only the plain interval can rule one out.
        found = found.including_zero(~changed)
        # A row that is part of the reference shows only some of its change.
        own_vote = np.minimum(changes.size / reference.whole, reference.largest)
        return dataclasses.replace(
            relative,
            low=np.where(changed, relative.low, found.low),
            high=np.where(changed, relative.high, found.high),
            detectable=np.maximum(relative.detectable / (1 - own_vote), found.error),
        )

    def _around(
        self, estimate: MeanChange, changes: PairChanges, weights: Floats, risk: Floats | float
    ) -> Intervals:
        base, new = self.runs.means(weights)
        excess, error = estimate.mean * changes.size, estimate.error * changes.size
        margin = self.bounds(risk, estimate.freedom, self.count) * error
        # Counts are whole, so allow for half a sample more.
        margin += max(self.runs.mean_quanta()) / 2 * (weights != 0).any(axis=1)
        low, high = np.minimum(excess - margin, new - base), np.maximum(excess + margin, new - base)
        # A change one error past the margin mostly shows. But the margin is itself an estimate.
        beyond = np.sqrt(error**2 + margin**2 / (2 * estimate.freedom))
        return Intervals(base, new, excess, error, low, high, margin + beyond)


def paired_noise(
    weights: Floats, quantum: Floats, *, sequential: bool, duet: bool, steady: bool = False
) -> PairedNoise:
    """Estimate from the weights of machine functions. The machine cannot change `steady` ones."""
    count, size = len(quantum) // 2, np.abs(weights)
    pair = size.sum(axis=0).reshape(2, count).sum(axis=0)
    speed = np.maximum(pair / (pair.mean() or 1), 0.1)
    runs = RunSet(count, quantum, np.tile(speed, 2))
    heaviest = np.argsort(-size.sum(axis=1), kind="stable")[:_VOTERS]
    changes = pair_changes(weights[heaviest[size[heaviest].any(axis=1)]], runs)
    unseen = 0.0 if steady else ((_UNSEEN_IN_DUET if duet else _UNSEEN_IN_TURNS) / count) ** 2
    typical = typical_spread(changes.pairs, changes)
    noise = PairedNoise(runs, sequential, Typical(typical.calm, max(typical.spread, unseen)))
    reference = None if steady else find_reference(changes, unseen)
    if reference is None:
        return noise
    # Past this, the functions have all changed, and the machine is not to blame.
    bound = noise.bounds(TOTAL_RISK, count - 1 + PRIOR_FREEDOM, count)
    if reference.change.mean() ** 2 > bound**2 * reference.whim:
        return noise
    return dataclasses.replace(noise, reference=reference)
