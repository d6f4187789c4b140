"""Telling cost that changed from cost that only moved, as it does when inlining changes.

Machine functions that exchanged code form a *region*, whose sum means the same in both builds. A
function's change is a move where the rest of its region changed the other way.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from profviewer.analysis.arrays import sum_by
from profviewer.diff.stats.costs import Costs, sum_rows
from profviewer.diff.stats.drift import Drift
from profviewer.diff.stats.noise import Intervals, intervals
from profviewer.model.table import NONE, Bools, Floats, Ints, distinct_rows

_ABSENT = 0.05  # of the other side's weight: a cold call may stay out of line
_REGION_RISK = 0.02
_MOST_GUESSES = 200


@dataclass(frozen=True)
class Inlining:
    """What debug information says, whether or not inlined frames are being shown."""

    pairs: tuple[Ints, Ints]  # for each side, rows of (inlined func, host)
    resource: Ints  # by func


@dataclass(frozen=True)
class Moves:
    moved: Bools  # by func
    partner: Ints  # by func: where most of a moved cost went to or came from, or NONE


def find_moves(
    costs: Costs, rows: Intervals, hosts: Intervals, inlining: Inlining, drift: Drift
) -> Moves:
    """`rows` and `hosts` are by func: its self weight, and that of its whole machine code."""
    count = len(rows.base)
    moves = Moves(np.zeros(count, np.bool_), np.full(count, NONE))
    if not rows.sign.any():
        return moves
    region_of = _regions(costs, hosts, inlining, drift)
    guest = region_of != costs.host
    first, cell = distinct_rows(costs.func, region_of, guest)
    func, region, guest = costs.func[first], region_of[first], guest[first]
    weights = costs.sum_by(cell, len(first))
    tested = np.flatnonzero(rows.sign[func])
    wholes = sum_rows(weights, region, count)[region[tested]]
    parts = sum_rows(weights, 2 * region + guest, 2 * count)[(2 * region + guest)[tested]]
    unchanged = intervals(wholes, drift, _REGION_RISK).sign == 0
    # In a region that did change, only what passed between the host and its guests has moved.
    mine = np.where(unchanged[:, None], weights[tested], parts)
    own, rest = intervals(mine, drift, 1.0), intervals(wholes - mine, drift, 1.0)
    excess = intervals(weights[tested], drift, 1.0).excess
    offset = np.where(own.excess * excess > 0, -rest.excess / (own.excess + 1e-300), 0)
    # Hiding a regression is the worse mistake, so it takes more evidence.
    slower = excess > 0
    needed = np.where(unchanged, 0.5, np.where(slower, 0.75, 0.25))
    balanced = (offset >= needed) & (np.abs(rest.excess) > np.where(slower, 2, 1) * rest.error)
    # The rest of a big region is too noisy to show a small move. Its parts may show it instead:
    # one that clearly changed the other way, or a guest big enough to have shed this much.
    lost, gained = (
        np.bincount(region[tested], np.maximum(way * excess, 0), count)[region[tested]]
        for way in (-1, 1)
    )
    guests = np.bincount(region, np.abs(weights).mean(axis=1) * guest, count)[region[tested]]
    mirrored = np.where(slower, lost, gained) >= 0.5 * np.abs(excess)
    balanced |= unchanged & (mirrored | (~guest[tested] & (guests >= np.abs(excess))))
    credit = np.bincount(func[tested], excess * balanced, count)
    moves.moved[:] = (rows.sign != 0) & (credit * rows.sign >= 0.5 * np.abs(rows.excess))
    base, new = drift.runs.means(weights)
    _find_partners(moves, func, region, new - base)
    return moves


def _find_partners(moves: Moves, func: Ints, region: Ints, delta: Floats) -> None:
    order = np.argsort(delta, kind="stable")
    most_lost, most_gained = np.full((2, len(moves.moved)), NONE)
    most_gained[region[order]] = func[order]
    most_lost[region[order[::-1]]] = func[order[::-1]]
    cells = np.flatnonzero(moves.moved[func])
    cells = cells[np.argsort(np.abs(delta[cells]), kind="stable")]
    other = np.where(delta[cells] > 0, most_lost[region[cells]], most_gained[region[cells]])
    moves.partner[func[cells]] = np.where(other == func[cells], NONE, other)


def _regions(costs: Costs, hosts: Intervals, inlining: Inlining, drift: Drift) -> Ints:
    """Return, for each row of costs, the machine function whose region it belongs to."""
    count = len(hosts.base)
    base, new = drift.runs.means(np.abs(costs.weights))
    seen = np.concatenate([costs.host, costs.caller, costs.grandcaller]) + 1
    lone_func = _one_sided(*(sum_by(seen, np.tile(s, 3), count + 1) for s in (base, new)))[1:]
    skip = lone_func[costs.caller] & (costs.grandcaller >= 0)
    caller = np.where(skip, costs.grandcaller, costs.caller)
    # A call that only one build makes was inlined, outlined or renamed: it joins its caller.
    region_of = np.where(_lone_calls(costs, caller, count, base, new), caller, costs.host)
    # Stacks walked by frame pointers lose a leaf's caller, so look for other evidence too.
    taker = _inlined_into(hosts, inlining)
    _guess_takers(taker, hosts, inlining, lone_func, costs, region_of, drift)
    is_taker = np.zeros(count + 1, np.bool_)
    is_taker[taker] = True
    region_of = np.where(is_taker[costs.host], costs.host, region_of)
    return np.where(taker[costs.host] >= 0, taker[costs.host], region_of)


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


def _one_sided(base: Floats, new: Floats) -> Bools:
    return np.minimum(base, new) <= _ABSENT * np.maximum(base, new)


def _inlined_into(hosts: Intervals, inlining: Inlining) -> Ints:
    """For a machine function that one build dissolved, the host that gained most by it."""
    taker = np.full(len(hosts.base), NONE)
    for side, direction in enumerate((-1, 1)):
        func, host = inlining.pairs[side].T
        gain = direction * hosts.excess
        dissolved = _one_sided(hosts.base[func], hosts.new[func]) & (gain[func] < 0)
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
    drift: Drift,
) -> None:
    """Without inline information, pair a function that came or went with its mirror image."""
    count = len(taker)
    informed = np.concatenate([inlining.resource[pairs[:, 1]] for pairs in inlining.pairs])
    changed = np.flatnonzero((hosts.sign != 0) & ~np.isin(inlining.resource, informed))
    changed = changed[np.argsort(-np.abs(hosts.excess[changed]))[:_MOST_GUESSES]]
    base, new = drift.runs.means(costs.sum_by(region_of, count))
    # How much of each function's change its region leaves unexplained.
    left = np.abs(new - np.exp(drift.shift) * base)
    heaviest = np.argsort(np.abs(costs.weights).sum(axis=1), kind="stable")
    usual_region = np.arange(count)
    usual_region[costs.host[heaviest]] = region_of[heaviest]
    free = changed[left[usual_region[changed]] >= 0.5 * np.abs(hosts.excess[changed])]
    for func in free[lone[free] & (taker[free] < 0)].tolist():
        others = free[(inlining.resource[free] == inlining.resource[func]) & ~lone[free]]
        if len(others):
            gap = np.abs(hosts.excess[others] + hosts.excess[func])
            if gap.min() <= 0.3 * abs(hosts.excess[func]):
                taker[func] = others[gap.argmin()]
