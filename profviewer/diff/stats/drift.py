"""How whole runs differ: their speeds, the shift between the sides, and the spread left over."""

from __future__ import annotations

import math

import numpy as np

from profviewer.diff.stats.distributions import student_bound
from profviewer.diff.stats.runs import RunSet
from profviewer.frozen import frozen
from profviewer.model.table import Floats

DRIFT = 0.25
"""By default, how much slower one side's runs may all be through no fault of the program."""
SPREAD_FLOOR = 0.02
"""The least that a function is taken to vary from run to run, beyond sampling error."""
SINGLE_RUN_SPREAD = 0.08
"""The same, when there is one run a side and nothing to measure it on."""
SENSITIVITIES = np.array([-1.0, -0.5, 0.0, 0.5, 1.0, 1.5])
"""How much more than the rest a function feels drift: -1 is not at all (it sleeps), 1 is doubly."""
_SENSITIVITY_PRIOR = np.array([0.03, 0.02, 0.83, 0.07, 0.045, 0.005])
_OWN_DRIFT = 0.5  # of the allowed drift: how far one memory-bound function may stray from the rest
_LOWEST_FLOOR = 0.75  # of the floor under a few runs
_FEW_RUNS = 3
_GRID = 0.004  # its multiples are tried as the common change
_VOTERS = 300
_ENOUGH_SAMPLES = 5
_MANY_SAMPLES = 50


@frozen()
class Drift:
    runs: RunSet
    common: float  # the log of the factor by which the bulk of the functions changed
    shift: float  # the part of it that is put down to the machine: all of it, or none
    shift_variance: float
    limit: float  # the largest shift that the machine can be blamed for
    spread: float  # a typical function's relative run-to-run spread, speed taken out
    freedom: float  # how many degrees of freedom back `spread`
    least: float  # the smallest relative change of one function that the machine cannot explain
    calm: float  # a typical function's variance between runs, over what Poisson sampling gives


def estimate_drift(
    weights: Floats, base_count: int, quantum: Floats, allowed: float, *, shares: bool = False
) -> Drift:
    """Estimate from the weights of machine functions. `allowed` is a fraction, as DRIFT.

    A run's speed cancels out of `shares`, so then there is none to correct for.
    """
    # With a fixed floor, only luck would find a change just under it, and more runs have less luck.
    few = min(math.sqrt(_FEW_RUNS / min(base_count, len(quantum) - base_count)), 1)
    least = _OWN_DRIFT * allowed * (_LOWEST_FLOOR + (1 - _LOWEST_FLOOR) * few)
    allowed = 0.0 if shares else allowed
    weights = np.abs(weights)
    weights = weights[np.argsort(-weights.sum(axis=1), kind="stable")[:_VOTERS]]
    runs = RunSet(base_count, quantum, np.ones(len(quantum)))
    if allowed:
        runs = RunSet(base_count, quantum, _speeds(weights, runs))
    spread, freedom = _spread_within(weights, runs)
    calm = _calm(weights, runs)
    change, sampling, feeling = _changes(weights, runs, spread)
    if not len(change):
        return Drift(runs, 0.0, 0.0, 0.0, math.log1p(allowed), spread, freedom, least, calm)
    speed_variance = float(np.sum(np.log(runs.speed) ** 2)) / max(runs.freedom, 1)
    scatter = math.sqrt(speed_variance * runs.mean_variance)
    common, variance = _common_change(change, sampling + spread**2 * runs.mean_variance, scatter)
    # A function that feels drift more than the others says less about them.
    sampling = sampling + (feeling * common) ** 2
    # Runs made together can agree by luck. The other functions show what the sides' gap does.
    spread = max(spread, _spread_between(change - common, sampling, runs.mean_variance))
    common, variance = _common_change(change, sampling + spread**2 * runs.mean_variance, scatter)
    limit = 0.0
    if allowed:
        # A lone run may be off in either direction, with no sibling to show it.
        lone = min(base_count, len(quantum) - base_count) == 1
        limit = math.log1p(allowed) * (2 if lone else 1) + 2 * math.sqrt(1 / np.sum(1 / sampling))
        if runs.freedom:
            # A few runs can scatter less than they might have, so trust their scatter only so far.
            likely = min(student_bound(0.01, runs.freedom), 5) * scatter
            limit = max(limit, likely, min(3 * likely, 2 * math.log1p(allowed)))
    if abs(common) > limit:
        return Drift(runs, common, 0.0, scatter**2, limit, spread, freedom, least, calm)
    return Drift(runs, common, common, variance, limit, spread, freedom, least, calm)


def sensitivity(runs: RunSet, residual: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Judge how each row followed the runs' speeds within the sides.

    Returns the belief in each of SENSITIVITIES, and the residuals that this leaves.
    """
    speed = np.log(runs.speed)
    slope, information = (residual / variance) @ speed, (1 / variance) @ speed**2
    fit = slope[:, None] * SENSITIVITIES - information[:, None] * SENSITIVITIES**2 / 2
    belief = _SENSITIVITY_PRIOR * np.exp(fit - fit.max(axis=1, keepdims=True))
    belief /= belief.sum(axis=1, keepdims=True)
    return belief, residual - (belief @ SENSITIVITIES)[:, None] * speed


def _speeds(weights: Floats, runs: RunSet) -> Floats:
    """Fit each run's factor, giving less say to functions that stray on their own."""
    say = np.ones(len(weights))
    for _ in range(4):
        residual, sampling = runs.residuals(weights)
        precision = say[:, None] / (sampling + 0.05**2)
        speed = runs.speed * (1 + (precision * residual).sum(0) / (precision.sum(0) + 1e-9))
        speed = np.maximum(speed, 0.01)
        for side in runs.sides:
            speed[side] /= speed[side].mean()
        runs = RunSet(runs.base_count, runs.quantum, speed)
        residual, sampling = runs.residuals(weights)
        surprise = (residual**2 / (sampling + SPREAD_FLOOR**2)).sum(1) / max(runs.freedom, 1)
        say = 1 / np.maximum(surprise / 2, 1)
    return runs.speed


def _spread_within(weights: Floats, runs: RunSet) -> tuple[float, float]:
    """Find the spread at which the functions' residuals are as large as expected, on average."""
    if not runs.freedom:
        return SINGLE_RUN_SPREAD, math.inf
    residual, sampling = runs.residuals(weights)
    used = sampling.max(axis=1) < 1 / _ENOUGH_SAMPLES
    if used.sum() < 2:
        return SPREAD_FLOOR, math.inf
    sampling = sampling[used]
    _, residual = sensitivity(runs, residual[used], sampling + 0.04**2)
    say = 1 / (sampling.mean(axis=1) + 0.04**2)
    voters = say.sum() ** 2 / np.sum(say**2)
    # The speeds were fitted to these same residuals, which takes one function's worth of freedom.
    expected = runs.freedom * max(1 - 1 / voters, 0.5)
    spreads = SPREAD_FLOOR * 1.07 ** np.arange(50)
    squares = (residual**2 / (sampling + spreads[:, None, None] ** 2)).sum(axis=2) / expected
    # One wild function answers for itself later; it should not widen every other interval.
    fits = np.minimum(squares, 3) @ say <= say.sum()
    return float(spreads[fits.argmax() if fits.any() else -1]), runs.freedom * max(voters - 1, 1)


def _calm(weights: Floats, runs: RunSet) -> float:
    """A timer samples a steady loop more evenly than chance would, so this is often far below 1."""
    residual, sampling = runs.residuals(weights)
    used = sampling.max(axis=1) < 1 / _MANY_SAMPLES
    if not runs.freedom or used.sum() < 4:
        return 1.0
    return max(float(np.median((residual**2 / sampling)[used].sum(axis=1))) / runs.freedom, 0.05)


def _changes(weights: Floats, runs: RunSet, spread: float) -> tuple[Floats, Floats, Floats]:
    """For the functions that both sides sampled enough: log ratio, its variance, sensitivity."""
    (base, new), (base_quantum, new_quantum) = runs.means(weights), runs.mean_quanta()
    used = (base >= _ENOUGH_SAMPLES * base_quantum) & (new >= _ENOUGH_SAMPLES * new_quantum)
    base, new = base[used], new[used]
    residual, sampling = runs.residuals(weights[used])
    belief, _ = sensitivity(runs, residual, sampling + spread**2)
    return np.log(new / base), base_quantum / base + new_quantum / new, belief @ SENSITIVITIES


def _common_change(change: Floats, variance: Floats, scatter: float) -> tuple[float, float]:
    """Find the change that most functions share. Each has one vote, however heavy it is."""
    steps = np.array([max(change.min(), -5) - 0.1, min(change.max(), 5) + 0.1]) / _GRID
    grid = _GRID * np.arange(math.floor(steps[0]), math.ceil(steps[1]) + 1)
    if not len(grid):
        return float(np.median(change)), float(variance.min())
    follows = 0.85 * _density(change - grid[:, None], variance)
    changed = 0.15 * _density(change - grid[:, None], variance + 0.6**2)
    # Between rival explanations, prefer the one in which the machine kept its speed.
    prior = _density(grid, scatter**2 + 0.03**2) + _density(grid, scatter**2 + 0.3**2) + 1e-3
    best = int(np.argmax(np.log(follows + changed + 1e-300).sum(axis=1) + np.log(prior)))
    precision = follows[best] / (follows[best] + changed[best] + 1e-300) / variance + 1e-12
    return float(precision @ change / precision.sum()), float(1 / precision.sum())


def _spread_between(change: Floats, sampling: Floats, mean_variance: float) -> float:
    """Find the least spread that makes the typical function's change unremarkable."""
    # In a small program, the functions that plainly changed could be the majority.
    useful = (sampling < 0.15**2) & (np.abs(change) < 0.5)
    if (count := int(useful.sum())) < 5:
        return 0.0
    spreads = SPREAD_FLOOR * 1.07 ** np.arange(30)
    variance = sampling[useful] + spreads[:, None] ** 2 * mean_variance
    # A normal's median size is 0.674. With few functions, allow for chance and for real changes.
    fits = np.median(np.abs(change[useful]) / np.sqrt(variance), axis=1) <= 0.674 + count**-0.5
    return float(spreads[fits.argmax() if fits.any() else -1])


def _density(offset: Floats, variance: Floats | float) -> Floats:
    return np.exp(-0.5 * offset**2 / variance) / np.sqrt(variance)
