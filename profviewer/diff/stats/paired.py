"""Noise between runs that were made in pairs: whatever the machine does, it does to both sides.

Run i of the base and run i of the new side are a pair. Each row is judged on its pairs'
differences, with no floor. If the machine's speed differs within pairs, the functions that did not
change measure it, and it is taken out.
"""

from __future__ import annotations

import dataclasses
import math
from dataclasses import dataclass

import numpy as np

from profviewer.diff.stats.distributions import always_valid_bounds, student_bounds
from profviewer.diff.stats.noise import POWER_ERRORS, Intervals
from profviewer.diff.stats.runs import RunSet
from profviewer.model.table import Bools, Floats

TOTAL_RISK = 0.01
_PRIOR_FREEDOM = 4  # the pairs' worth of belief that a function varies as the others do
_SLOPE_SPREAD = 0.5  # how much more or less than the others it may feel the machine
# A few pairs can all agree by luck, so these spreads, over the number of pairs, are always assumed.
_UNSEEN_OWN = 0.12
_UNSEEN_IN_DUET = 0.12
_UNSEEN_IN_TURNS = 0.3
_FEW_SAMPLES = 10  # up to here, a count is never steadier than chance
_VOTERS = 300
_LARGEST_VOTE = 0.35
_SUSPECT = 2.0  # standard errors


@dataclass(frozen=True)
class _Changes:
    """Each row's relative difference in each pair, and the variance that sampling gives it."""

    size: Floats  # what the differences are relative to
    pairs: Floats
    sampling: Floats  # if samples fell at random
    floor: Floats  # however evenly they fall


@dataclass(frozen=True)
class _Estimate:
    """Each row's mean relative change."""

    mean: Floats
    error: Floats
    freedom: Floats


@dataclass(frozen=True)
class Typical:
    """A typical function's variance between pairs is `calm` times sampling, plus `spread`."""

    calm: float = 1.0
    spread: float = 0.0


@dataclass(frozen=True)
class Reference:
    """The functions that did not change, as a measure of the machine's speed."""

    change: Floats  # their relative difference in each pair
    whim: float  # the variance that the machine gives the mean of those
    voters: float  # how many equal functions they are worth
    largest: float  # the largest vote
    whole: float  # the weight of a run
    typical: Typical  # once their change is taken out


@dataclass(frozen=True)
class PairedNoise:
    runs: RunSet
    sequential: bool  # the results decided when to stop
    typical: Typical = Typical()
    reference: Reference | None = None
    least = 0.0
    false_alarms = 0.03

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
        changes = self.changes(weights)
        return self._around(_estimate(changes.pairs, changes, self.typical), changes, weights, risk)

    def intervals(self, weights: Floats, risk: Floats | float) -> Intervals:
        changes = self.changes(weights)
        plain = _estimate(changes.pairs, changes, self.typical)
        found = self._around(plain, changes, weights, risk)
        if (reference := self.reference) is None:
            return found
        corrected = _corrected(changes, reference)
        relative = self._around(corrected, changes, weights, risk)
        # A row that differs from the rest has changed, or else the rest has. Take the story that
        # needs the smaller whim of the machine, allowing that one change is likelier than many.
        odds = 2 * math.log(reference.voters / 2)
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

    def changes(self, weights: Floats) -> _Changes:
        base, new = (weights[:, side] for side in self.runs.sides)
        quantum = self.runs.quantum.mean()
        size = np.maximum(np.abs(weights).mean(axis=1), 1e-300)
        samples = np.maximum(size / max(quantum, 1e-300), 1e-9)
        pairs = (new - base) / (size[:, None] * self.runs.speed[: self.count])
        return _Changes(
            size, pairs, 2 / samples, 2 * np.minimum(samples, _FEW_SAMPLES) / samples**2
        )

    def _around(
        self, estimate: _Estimate, changes: _Changes, weights: Floats, risk: Floats | float
    ) -> Intervals:
        base, new = self.runs.means(weights)
        excess, error = estimate.mean * changes.size, estimate.error * changes.size
        margin = self.bounds(risk, estimate.freedom, self.count) * error
        # Counts are whole, so allow for half a sample more.
        margin += max(self.runs.mean_quanta()) / 2 * (weights != 0).any(axis=1)
        low, high = np.minimum(excess - margin, new - base), np.maximum(excess + margin, new - base)
        # The error is itself an estimate, which costs power when there are few pairs.
        beyond = POWER_ERRORS * np.sqrt(error**2 + margin**2 / (2 * estimate.freedom))
        return Intervals(base, new, excess, error, low, high, margin + beyond)


def paired_noise(
    weights: Floats, quantum: Floats, *, sequential: bool, duet: bool, steady: bool = False
) -> PairedNoise:
    """Estimate from the weights of machine functions. The machine cannot change `steady` ones."""
    count, size = len(quantum) // 2, np.abs(weights)
    pair = size.sum(axis=0).reshape(2, count).sum(axis=0)
    speed = np.maximum(pair / (pair.mean() or 1), 0.1)
    noise = PairedNoise(RunSet(count, quantum, np.tile(speed, 2)), sequential)
    heaviest = np.argsort(-size.sum(axis=1), kind="stable")[:_VOTERS]
    changes = noise.changes(weights[heaviest[size[heaviest].any(axis=1)]])
    unseen = 0.0 if steady else ((_UNSEEN_IN_DUET if duet else _UNSEEN_IN_TURNS) / count) ** 2
    typical = _typical(changes.pairs, changes)
    noise = dataclasses.replace(noise, typical=Typical(typical.calm, max(typical.spread, unseen)))
    reference = None if steady else _reference(changes, unseen)
    if reference is None:
        return noise
    # Past this, the functions have all changed, and the machine is not to blame.
    bound = noise.bounds(TOTAL_RISK, count - 1 + _PRIOR_FREEDOM, count)
    if reference.change.mean() ** 2 > bound**2 * reference.whim:
        return noise
    return dataclasses.replace(noise, reference=reference)


def _estimate(
    pairs: Floats, changes: _Changes, typical: Typical, fitted: Floats | float = 0
) -> _Estimate:
    """Average the pairs. A variance that looks smaller than the typical one is partly luck."""
    count = pairs.shape[1]
    freedom = count - 1 - fitted
    own = pairs.var(axis=1) * count / freedom
    prior = typical.calm * changes.sampling + typical.spread + (_UNSEEN_OWN / count) ** 2
    blended = (freedom * own + _PRIOR_FREEDOM * prior) / (freedom + _PRIOR_FREEDOM)
    variance = np.maximum(np.maximum(own, blended), changes.floor) + 1e-30
    # The others say little about a function that is much wilder than they are.
    borrowed = _PRIOR_FREEDOM * np.minimum(prior / variance, 1)
    return _Estimate(pairs.mean(axis=1), np.sqrt(variance / count), freedom + borrowed)


def _corrected(changes: _Changes, reference: Reference) -> _Estimate:
    """Take out each row's own multiple of the reference's change."""
    common, count = reference.change, len(reference.change)
    centred = common - common.mean()
    # The slope is believed to be near 1, as firmly as the row's own noise hides it.
    unfitted = _estimate(changes.pairs - common, changes, reference.typical)
    prior = count * unfitted.error**2 / _SLOPE_SPREAD**2
    information = centred @ centred + prior
    slope = (changes.pairs @ centred + prior) / information
    left = changes.pairs - slope[:, None] * common
    found = _estimate(left, changes, reference.typical, fitted=1 - prior / information)
    doubt = np.sqrt(1 + count * common.mean() ** 2 / information)
    return dataclasses.replace(found, error=found.error * doubt)


def _typical(pairs: Floats, changes: _Changes) -> Typical:
    """Fit the two parts to the functions that have samples enough to show them."""
    used = changes.floor < changes.sampling / 2
    if used.sum() < 3:
        return Typical()
    freedom = pairs.shape[1] - 1
    # The median of a variance's estimate lies this far below it.
    variance = pairs[used].var(axis=1, ddof=1) / (1 - 2 / (9 * freedom)) ** 3
    sampling = changes.sampling[used]
    # A timer samples calls that last several of its periods more evenly than chance would.
    calm = min(float(np.median(variance / sampling)), 1)
    heavy = np.argsort(sampling, kind="stable")[:10]
    return Typical(calm, max(float(np.median(variance[heavy] - calm * sampling[heavy])), 0))


def _reference(changes: _Changes, unseen: float) -> Reference | None:
    """Let the functions vote on the machine's speed. Returns None if that would not help."""
    pairs, count = changes.pairs, changes.pairs.shape[1]
    if len(pairs) < 2:
        return None
    variance = changes.sampling + 0.03**2
    for _ in range(3):
        left = pairs - _votes(variance) @ pairs
        variance = _estimate(left, changes, _typical(left, changes)).error ** 2 * count
    whim = ((_votes(variance) @ pairs).var(ddof=1) + unseen) / count
    votes = _votes(
        np.where(_suspects(pairs.mean(axis=1), variance / count, whim), np.inf, variance)
    )
    common = votes @ pairs
    if common.var(ddof=1) + unseen < 2 * votes**2 @ variance:
        return None
    typical = _typical(pairs - common, changes)
    largest = min(votes.max(), _LARGEST_VOTE)
    return Reference(common, whim, 1 / float(votes @ votes), largest, changes.size.sum(), typical)


def _votes(variance: Floats) -> Floats:
    """Weigh by precision, but let no function outvote the next few."""
    precision = 1 / variance
    for _ in range(3):
        cap = max(_LARGEST_VOTE, 1 / np.count_nonzero(precision)) * precision.sum()
        precision = np.minimum(precision, cap)
    return precision / precision.sum()


def _suspects(change: Floats, variance: Floats, whim: float) -> Bools:
    """Mark the functions that stray from the change that most share, with one vote each."""
    candidates = change[np.argsort(variance, kind="stable")[:30]]
    strays = (change - candidates[:, None]) ** 2 / (variance + variance.min())
    cost = np.minimum(strays, 9).sum(axis=1) + np.minimum(candidates**2 / (whim + 1e-30), 9)
    near = strays[cost.argmin()] < 9
    common = np.average(change[near], weights=1 / variance[near])
    suspect = (change - common) ** 2 > _SUSPECT**2 * variance
    return ~near if suspect.all() else suspect
