"""Noise between a few interleaved runs, too few for the pairs alone to show much."""

from __future__ import annotations

import dataclasses

import numpy as np

from profviewer.diff.stats.noise import Intervals
from profviewer.diff.stats.paired import PairedNoise
from profviewer.diff.stats.unpaired import UnpairedNoise
from profviewer.frozen import frozen
from profviewer.model.table import Floats

MOST_PAIRS = 5
_AGREEMENT_RISK = 0.05


@frozen()
class FewPairsNoise(PairedNoise):
    """A change that is past the floor of unpaired runs counts too, if the pairs agree on it."""

    unpaired: UnpairedNoise = dataclasses.field(kw_only=True)

    def intervals(self, weights: Floats, risk: Floats | float) -> Intervals:
        paired, agreed = (
            super().intervals(weights, risk),
            super().intervals(weights, _AGREEMENT_RISK),
        )
        return _either(paired, agreed, self.unpaired.intervals(weights, risk))

    def total(self, weights: Floats) -> Intervals:
        agreed = self.plain_intervals(weights, _AGREEMENT_RISK)
        return _either(super().total(weights), agreed, self.unpaired.total(weights))


def _either(paired: Intervals, agreed: Intervals, unpaired: Intervals) -> Intervals:
    taken = (paired.sign == 0) & (unpaired.sign != 0) & (unpaired.sign == agreed.sign)
    columns = zip(vars(unpaired).values(), vars(paired).values(), strict=True)
    found = Intervals(*(np.where(taken, *each) for each in columns))
    second = np.maximum(unpaired.detectable, agreed.detectable)
    return dataclasses.replace(found, detectable=np.minimum(paired.detectable, second))
