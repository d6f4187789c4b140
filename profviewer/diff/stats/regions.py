"""Which machine functions may have exchanged code between two builds, as inlining makes them."""

from __future__ import annotations

import numpy as np

from profviewer.analysis.arrays import sum_by
from profviewer.diff.stats.costs import Costs
from profviewer.diff.stats.noise import Intervals, Noise
from profviewer.frozen import frozen
from profviewer.model.table import NONE, Bools, Floats, Ints

_ABSENT = 0.05  # of the other side's weight: a cold call may stay out of line
_MOST_GUESSES = 200


@frozen()
class Inlining:
    """What debug information says, whether or not inlined frames are being shown."""

    pairs: tuple[Ints, Ints]  # for each side, rows of (inlined func, host)
    resource: Ints  # by func
    rebuilt: Bools  # by func; within one build, no code can have moved


@frozen()
class Regions:
    """For each row of costs, the machine function with which it is counted."""

    region: Ints  # by the stacks and by debug information
    inlined_region: Ints  # by debug information alone


def find_regions(costs: Costs, hosts: Intervals, inlining: Inlining, noise: Noise) -> Regions:
    count = len(hosts.base)
    base, new = noise.runs.means(np.abs(costs.weights))
    seen = np.concatenate([costs.host, costs.caller, costs.grandcaller]) + 1
    lone_func = one_sided(*(sum_by(seen, np.tile(s, 3), count + 1) for s in (base, new)))[1:]
    skip = lone_func[costs.caller] & (costs.grandcaller >= 0)
    caller = np.where(skip, costs.grandcaller, costs.caller)
    # A call that only one build makes was inlined, outlined or renamed: it joins its caller.
    region_of = np.where(_lone_calls(costs, caller, count, base, new), caller, costs.host)
    # Stacks walked by frame pointers lose a leaf's caller, so look for other evidence too.
    taker = _inlined_into(hosts, inlining)
    inlined_region = np.where(taker[costs.host] >= 0, taker[costs.host], costs.host)
    _guess_takers(taker, hosts, inlining, lone_func, costs, region_of, noise)
    is_taker = np.zeros(count + 1, np.bool_)
    is_taker[taker] = True
    region_of = np.where(is_taker[costs.host], costs.host, region_of)
    return Regions(np.where(taker[costs.host] >= 0, taker[costs.host], region_of), inlined_region)


def _lone_calls(costs: Costs, caller: Ints, count: int, base: Floats, new: Floats) -> Bools:
    """Mark the calls that the other build does not make, even through one function more or less."""
    pairs = np.stack([caller, costs.grandcaller]).astype(np.int64) * count + costs.host
    calls, numbers = np.unique(pairs.ravel(), return_inverse=True)
    direct, skipping = numbers.reshape(2, -1)
    is_deep = costs.grandcaller >= 0

    def weigh(side: Floats) -> tuple[Floats, Floats]:
        made = sum_by(direct, side, len(calls))
        through = sum_by(skipping, side * is_deep, len(calls))
        return made[direct], made[direct] + through[direct] + made[skipping] * is_deep

    (in_base, near_base), (in_new, near_new) = weigh(base), weigh(new)
    return (caller >= 0) & ((near_new <= _ABSENT * in_base) | (near_base <= _ABSENT * in_new))


def one_sided(base: Floats, new: Floats) -> Bools:
    return np.minimum(base, new) <= _ABSENT * np.maximum(base, new)


def _inlined_into(hosts: Intervals, inlining: Inlining) -> Ints:
    """For a machine function that one build dissolved, the host that gained most by it."""
    taker = np.full(len(hosts.base), NONE)
    for side, direction in enumerate((-1, 1)):
        func, host = inlining.pairs[side].T
        gain = direction * hosts.excess
        dissolved = one_sided(hosts.base[func], hosts.new[func]) & (gain[func] < 0)
        order = np.argsort(gain[host], kind="stable")
        order = order[(dissolved & (gain[host] > 0))[order]]
        taker[func[order]] = host[order]
    return taker


def _guess_takers(
    taker: Ints,
    hosts: Intervals,
    inlining: Inlining,
    lone: Bools,
    costs: Costs,
    region_of: Ints,
    noise: Noise,
) -> None:
    """Without inline information, pair a function that came or went with its mirror image.

    A stack that lost the leaf's caller shows the leaf beside that caller, or with none at all.
    """
    count = len(taker)
    informed = np.concatenate([inlining.resource[pairs[:, 1]] for pairs in inlining.pairs])
    changed = np.flatnonzero((hosts.sign != 0) & ~np.isin(inlining.resource, informed))
    changed = changed[np.argsort(-np.abs(hosts.excess[changed]))[:_MOST_GUESSES]]
    base, new = noise.runs.means(costs.sum_by(region_of, count))
    # How much of each function's change its region leaves unexplained.
    left = np.abs(new - np.exp(noise.shift) * base)
    heaviest = np.argsort(np.abs(costs.weights).sum(axis=1), kind="stable")
    usual_region = np.arange(count)
    usual_region[costs.host[heaviest]] = region_of[heaviest]
    usual_caller = np.full(count, NONE)
    usual_caller[costs.host[heaviest]] = costs.caller[heaviest]
    free = changed[left[usual_region[changed]] >= 0.5 * np.abs(hosts.excess[changed])]
    for func in free[lone[free] & (taker[free] < 0)].tolist():
        others = free[(inlining.resource[free] == inlining.resource[func]) & ~lone[free]]
        others = others[(usual_caller[func] == NONE) | (usual_caller[others] == usual_caller[func])]
        if len(others):
            gap = np.abs(hosts.excess[others] + hosts.excess[func])
            if gap.min() <= 0.3 * abs(hosts.excess[func]):
                taker[func] = others[gap.argmin()]
