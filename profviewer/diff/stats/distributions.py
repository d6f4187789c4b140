"""The two quantile functions that the noise model needs."""

from __future__ import annotations

import functools
import math
from statistics import NormalDist

import numpy as np

from profviewer.model.table import Floats


def normal_bound(tail: Floats | float) -> Floats:
    """Return the values that a standard normal exceeds with these probabilities; 0 past a half."""
    log_tails, bounds = _normal_table()
    return np.interp(np.log(np.maximum(tail, 1e-300)), log_tails, bounds)


@functools.cache
def _normal_table() -> tuple[Floats, Floats]:
    bounds = np.linspace(12, 0, 601)
    return np.log([math.erfc(z / math.sqrt(2)) / 2 for z in bounds.tolist()]), bounds


def student_bound(tail: float, freedom: int) -> float:
    """Return the value that Student's t exceeds with this probability, which is below a half."""
    if freedom > 200:
        return -NormalDist().inv_cdf(tail)
    # With t = sqrt(freedom) * tan(angle), the density is a power of the cosine.
    angles = np.linspace(math.pi / 2, 0, 4001)
    density = np.cos(angles) ** (freedom - 1)
    area = np.append(0, np.cumsum(density[1:] + density[:-1]))
    return math.sqrt(freedom) * math.tan(np.interp(2 * tail * area[-1], area, angles))
