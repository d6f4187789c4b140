"""The runs of both sides, as the columns of a matrix of weights."""

from __future__ import annotations

import numpy as np

from profviewer.frozen import frozen
from profviewer.model.table import Floats


@frozen()
class RunSet:
    """What is known of every run. Weights are matrices: a row a function, a column a run."""

    base_count: int
    quantum: Floats  # the weight of one sample in each run
    speed: Floats  # each run's factor; their mean is 1 on each side

    @property
    def sides(self) -> tuple[slice, slice]:
        return slice(self.base_count), slice(self.base_count, None)

    @property
    def freedom(self) -> int:
        return len(self.quantum) - 2

    @property
    def mean_variance(self) -> float:
        """The variance of a difference of the sides' means, if one run's is 1."""
        return 1 / self.base_count + 1 / (len(self.quantum) - self.base_count)

    def means(self, weights: Floats) -> tuple[Floats, Floats]:
        base, new = self.sides
        return weights[:, base].mean(axis=1), weights[:, new].mean(axis=1)

    def mean_quanta(self) -> tuple[float, float]:
        """What one sample adds to each side's mean."""
        base, new = (self.quantum[side] for side in self.sides)
        return float(base.mean() / len(base)), float(new.mean() / len(new))

    def residuals(self, weights: Floats) -> tuple[Floats, Floats]:
        """Each run's relative departure from its side, and the sampling variance of that."""
        expected = np.empty_like(weights)
        for side, mean in zip(self.sides, self.means(weights), strict=True):
            expected[:, side] = mean[:, None] * self.speed[side]
        expected = np.maximum(expected, self.quantum * 1e-6)
        return weights / expected - 1, self.quantum / expected
