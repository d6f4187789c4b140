"""A verdict for every function."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum

import numpy as np

from profviewer.diff.stats.costs import Costs
from profviewer.diff.stats.moves import find_moves
from profviewer.diff.stats.noise import Intervals, Noise, share_out
from profviewer.diff.stats.regions import Inlining
from profviewer.frozen import frozen
from profviewer.model.table import NONE, Bools, Floats, Ints, distinct_rows

_INLINEE_RISK = 0.1


class Verdict(IntEnum):
    """In the order in which rows are listed."""

    SLOWER = 0
    FASTER = 1
    MOVED = 2
    SAME = 3

    def __str__(self) -> str:
        return self.name.lower()

    @classmethod
    def of_sign(cls, sign: int) -> Verdict:
        return cls.SLOWER if sign > 0 else cls.FASTER if sign < 0 else cls.SAME


@frozen()
class Judgement:
    """Arrays are by func."""

    noise: Noise
    total: Intervals  # one row
    rows: Intervals  # self weight
    hosts: Intervals  # self weight, with the code inlined into the function
    verdict: Ints
    host: Ints  # the machine function where most of the change happened
    partner: Ints  # for a move, the other end; else NONE
    diffuse: Ints  # hosts that changed, though no single function in them clearly did
    withheld: Bools  # they cannot be judged, and so are SAME

    @property
    def decided(self) -> Bools:
        """False where SAME only means that there is too little data."""
        return self.rows.decided & ~self.withheld


def judge(
    costs: Costs,
    inlining: Inlining,
    noise_of: Callable[[Floats], Noise],
    withheld: Bools | None = None,
) -> Judgement:
    """`noise_of` estimates the noise from the weights of machine functions."""
    count = len(inlining.resource)
    withheld = np.zeros(count, np.bool_) if withheld is None else withheld
    by_func, by_host = costs.sum_by(costs.func, count), costs.sum_by(costs.host, count)
    noise = noise_of(by_host)
    total = noise.total(by_func.sum(axis=0, keepdims=True))
    hosts = noise.intervals(by_host, share_out(by_host, noise.false_alarms))
    hosts = hosts.including_zero(withheld | _stood_still(hosts, total, noise))
    first, cell = distinct_rows(costs.func, costs.host)
    func, host, weights = costs.func[first], costs.host[first], costs.sum_by(cell, len(first))
    base, new = noise.runs.means(weights)
    delta = new - base
    # A function that is inlined in one build only changes its hosts, but not itself.
    shifted = delta * (np.abs(np.bincount(func, delta, count)[func]) < 0.5 * np.abs(delta))
    changed = np.bincount(host, shifted, count) * hosts.sign < 0.5 * np.abs(
        hosts.delta * hosts.sign
    )
    # A machine function is tested first, and hands its part of the budget down to what is inlined
    # in it. Once it is known to have changed, asking which part did risks no new false alarm.
    size = np.abs(weights).sum(axis=1)
    of_host = size / np.maximum(np.bincount(host, size, count)[host], 1e-300)
    of_func = size / np.maximum(np.bincount(func, size, count)[func], 1e-300)
    budget = share_out(by_host, noise.false_alarms)[host] * np.where(of_host < 1, 0.3, 1)
    budget = np.where(changed[host] & (of_host < 1), _INLINEE_RISK * of_func, budget)
    risk = np.minimum(np.bincount(func, budget * of_host, count), _INLINEE_RISK)
    rows = noise.intervals(by_func, risk)
    rows = rows.including_zero(withheld | _stood_still(rows, total, noise))

    moves = find_moves(costs, rows, hosts, inlining, noise)
    verdict = np.select(
        [moves.moved, rows.sign > 0, rows.sign < 0],
        [Verdict.MOVED, Verdict.SLOWER, Verdict.FASTER],
        Verdict.SAME,
    )
    order = np.lexsort((size, delta * np.sign(rows.delta[func])))
    main_host = np.full(count, NONE)
    main_host[func[order]] = host[order]
    explained = np.zeros(count, np.bool_)
    explained[host[rows.sign[func] == hosts.sign[host]]] = True
    return Judgement(
        noise=noise,
        total=total.including_zero(np.array([withheld.all()])),
        rows=rows,
        hosts=hosts,
        verdict=verdict,
        host=main_host,
        partner=moves.partner,
        diffuse=np.flatnonzero(changed & ~explained),
        withheld=withheld,
    )


def _stood_still(rows: Intervals, total: Intervals, noise: Noise) -> Bools:
    """Light functions outvote one that holds most of the weight, but cannot make it a change."""
    size = np.minimum(np.abs(rows.base), np.abs(rows.new))
    dominant = 2 * size > np.maximum(np.abs(total.base), np.abs(total.new))
    return dominant & (np.abs(rows.delta) < noise.least / 2 * size)
