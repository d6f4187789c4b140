"""Measuring the machine's speed in each pair of runs by the functions that did not change."""

from __future__ import annotations

import dataclasses

import numpy as np

from profviewer.diff.stats.pair_changes import (
    MeanChange,
    PairChanges,
    Typical,
    mean_change,
    typical_spread,
)
from profviewer.frozen import frozen
from profviewer.model.table import Bools, Floats

_SLOPE_SPREAD = 0.5  # how much more or less than the others a function may feel the machine
_LARGEST_VOTE = 0.35
_SUSPECT = 2.0  # standard errors from the others, past which a function loses its vote


@frozen()
class SpeedReference:
    """The functions that did not change, as a measure of the machine's speed."""

    change: Floats  # their relative difference in each pair
    whim: float  # the variance that the machine gives the mean of those
    voters: float  # how many equal functions they are worth
    largest: float  # the largest vote
    whole: float  # the weight of a run
    typical: Typical  # once their change is taken out


def corrected_change(changes: PairChanges, reference: SpeedReference) -> MeanChange:
    """Take out each row's own multiple of the reference's change."""
    common, count = reference.change, len(reference.change)
    centred = common - common.mean()
    # The slope is believed to be near 1, as firmly as the row's own noise hides it.
    unfitted = mean_change(changes.pairs - common, changes, reference.typical)
    prior = count * unfitted.error**2 / _SLOPE_SPREAD**2
    information = centred @ centred + prior
    slope = (changes.pairs @ centred + prior) / information
    left = changes.pairs - slope[:, None] * common
    found = mean_change(left, changes, reference.typical, fitted=1 - prior / information)
    doubt = np.sqrt(1 + count * common.mean() ** 2 / information)
    return dataclasses.replace(found, error=found.error * doubt)


def find_reference(changes: PairChanges, unseen: float) -> SpeedReference | None:
    """Let the functions vote on the machine's speed. Returns None if that would not help."""
    pairs, count = changes.pairs, changes.pairs.shape[1]
    if len(pairs) < 2:
        return None
    variance = changes.sampling + 0.03**2
    for _ in range(3):
        left = pairs - _votes(variance) @ pairs
        variance = mean_change(left, changes, typical_spread(left, changes)).error ** 2 * count
    whim = ((_votes(variance) @ pairs).var(ddof=1) + unseen) / count
    votes = _votes(
        np.where(_suspects(pairs.mean(axis=1), variance / count, whim), np.inf, variance)
    )
    common = votes @ pairs
    if common.var(ddof=1) + unseen < 2 * votes**2 @ variance:
        return None
    typical = typical_spread(pairs - common, changes)
    largest = min(votes.max(), _LARGEST_VOTE)
    return SpeedReference(
        common, whim, 1 / float(votes @ votes), largest, changes.size.sum(), typical
    )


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
