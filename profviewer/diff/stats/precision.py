"""How much one sample weighs, from which follows how many samples stand behind a weight."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from profviewer.model.metric import Metric
from profviewer.model.table import Floats, Ints

_LEAST_PERIOD = 100  # a smaller common divisor of some sums may be chance
# A clock also runs while the program waits for a core, which it does some milliseconds at a time.
_INTERRUPTION_MS = 4.0
_INTERRUPTIONS = 150  # a run too short for so many of those is taken to have had shorter ones
_WALL_DRIFT = 2.0  # those waits come on top of the changes in the core's own speed


class Quantum(NamedTuple):
    """The weight of one sample in a run."""

    weight: float
    known: bool = True  # otherwise it is a guess that errs on the large side
    exact: bool = False  # every event was counted
    drift: float = 1.0  # how many times the usual drift the machine may cause


def quantum_of(metric: Metric, stacks: Ints, weights: Floats) -> Quantum:
    """`stacks` and `weights` are the run's rows of that metric."""
    if metric.method == "counted":
        return Quantum(1.0, exact=True)
    if metric.method == "timed":
        weight = min(_INTERRUPTION_MS, float(np.abs(weights).sum()) / _INTERRUPTIONS)
        return Quantum(weight or 1.0, drift=_WALL_DRIFT)
    if metric.period:
        return Quantum(metric.period)
    if not len(sizes := np.abs(weights[weights != 0])):
        return Quantum(1.0)
    if metric.summed:
        is_whole = sizes.max() < 2**53 and (sizes == np.floor(sizes)).all()
        divisor = np.gcd.reduce(sizes.astype(np.int64)) if is_whole else 0
        if divisor >= _LEAST_PERIOD:
            return Quantum(float(divisor))
        # The middle stack has one sample at least, and nothing shows that it has more.
        return Quantum(float(np.median(sizes)), known=False)
    if metric.unit == "samples":
        return Quantum(1.0)
    is_unnamed = metric == Metric.of_unit(metric.unit)
    if is_unnamed and len(np.unique(stacks[weights != 0])) > 0.9 * len(sizes):
        # Rows are sums by stack. The light ones show the size of what was summed.
        return Quantum(float(np.quantile(sizes, 0.1, method="lower")))
    # Samples of unequal weight vary as much as fewer samples of this weight would.
    return Quantum(float(sizes @ sizes / sizes.sum()))
