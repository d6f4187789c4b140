"""Each row's difference in each pair of runs, and the mean of those."""

from __future__ import annotations

import numpy as np

from profviewer.diff.stats.runs import RunSet
from profviewer.frozen import frozen
from profviewer.model.table import Floats

PRIOR_FREEDOM = 4  # the pairs' worth of belief that a function varies as the others do
_UNSEEN_SPREAD = 0.12  # over the number of pairs: a few of them can all agree by luck
_FEW_SAMPLES = 10  # up to here, a count is never steadier than chance


@frozen()
class PairChanges:
    """Each row's relative difference in each pair, and the variance that sampling gives it."""

    size: Floats  # what the differences are relative to
    pairs: Floats
    sampling: Floats  # if samples fell at random
    floor: Floats  # however evenly they fall


@frozen()
class MeanChange:
    """Each row's mean relative change."""

    mean: Floats
    error: Floats
    freedom: Floats


@frozen()
class Typical:
    """A typical function's variance between pairs is `calm` times sampling, plus `spread`."""

    calm: float = 1.0
    spread: float = 0.0


def pair_changes(weights: Floats, runs: RunSet) -> PairChanges:
    base, new = (weights[:, side] for side in runs.sides)
    quantum = runs.quantum.mean()
    size = np.maximum(np.abs(weights).mean(axis=1), 1e-300)
    samples = np.maximum(size / max(quantum, 1e-300), 1e-9)
    pairs = (new - base) / (size[:, None] * runs.speed[: runs.base_count])
    return PairChanges(size, pairs, 2 / samples, 2 * np.minimum(samples, _FEW_SAMPLES) / samples**2)


def mean_change(
    pairs: Floats, changes: PairChanges, typical: Typical, fitted: Floats | float = 0
) -> MeanChange:
    """Average the pairs. A variance that looks smaller than the typical one is partly luck."""
    count = pairs.shape[1]
    freedom = count - 1 - fitted
    own = pairs.var(axis=1) * count / freedom
    prior = typical.calm * changes.sampling + typical.spread + (_UNSEEN_SPREAD / count) ** 2
    blended = (freedom * own + PRIOR_FREEDOM * prior) / (freedom + PRIOR_FREEDOM)
    variance = np.maximum(np.maximum(own, blended), changes.floor) + 1e-30
    # The others say little about a function that is much wilder than they are.
    borrowed = PRIOR_FREEDOM * np.minimum(prior / variance, 1)
    return MeanChange(pairs.mean(axis=1), np.sqrt(variance / count), freedom + borrowed)


def typical_spread(pairs: Floats, changes: PairChanges) -> Typical:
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
