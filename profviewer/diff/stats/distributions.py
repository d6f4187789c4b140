"""The quantile functions that the noise models need."""

from __future__ import annotations

import functools
import math
from statistics import NormalDist

import numpy as np

from profviewer.model.table import Floats

_EFFECT_PRECISION = 1.0  # suits changes about as large as the spread of one pair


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


def student_bounds(risk: Floats | float, freedom: Floats | float) -> Floats:
    """Return values that |t| exceeds with no more than these probabilities (Wallace's bound)."""
    z = normal_bound(np.divide(risk, 2))
    return np.sqrt(freedom * np.expm1(np.minimum(z**2 / np.subtract(freedom, 0.5), 50)))


def always_valid_bounds(risk: Floats | float, freedom: Floats | float, count: int) -> Floats:
    """Return values that |t| of `count` items exceeds with this probability at any count at all.

    The likelihood ratio of a normal mixture of effects is a martingale, so by Ville's inequality it
    passes 1 / risk that rarely. It cannot get there with few items, so a tenth of the risk is spent
    on plain tests instead, less at each count.
    """
    g = _EFFECT_PRECISION / (count + _EFFECT_PRECISION)
    needed = (0.9 * np.maximum(risk, 1e-30) * math.sqrt(g)) ** (-2 / np.add(freedom, 1))
    mixture = np.sqrt(freedom * (needed - 1) / np.maximum(1 - g * needed, 1e-30))
    return np.minimum(
        mixture, student_bounds(np.multiply(risk, 0.2 / count / (count + 1)), freedom)
    )
