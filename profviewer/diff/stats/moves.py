"""Telling cost that changed from cost that only moved. docs/verdicts.md lists the evidence.

A machine function, with those that only one build calls from it, forms a *region*, whose sum means
the same in both builds. The latter are its *guests*. Every rule here treats both sides alike.
"""

from __future__ import annotations

import numpy as np

from profviewer.analysis.arrays import sum_by
from profviewer.diff.stats.costs import Costs, sum_rows
from profviewer.diff.stats.noise import TOLERANCE, Intervals, Noise
from profviewer.diff.stats.regions import Inlining, Regions, find_regions, one_sided
from profviewer.frozen import frozen
from profviewer.model.table import NONE, Bools, Floats, Ints, distinct_rows, follow

_REGION_RISK = 0.02
_ALL = 0.75  # of a change: an opposite change this large accounts for it
_MOST = 0.5  # this much is enough, where the remainder is within noise
_MOST_RENAMES = 200


@frozen()
class Moves:
    moved: Bools  # by func
    partner: Ints  # by func: where most of a moved cost went to or came from, or NONE


@frozen()
class _Cells:
    """Each function's self weight within each region."""

    func: Ints
    region: Ints
    weights: Floats  # a column a run
    change: Intervals
    count: int  # of funcs, which also number the regions

    @staticmethod
    def of(costs: Costs, region: Ints, noise: Noise, count: int) -> tuple[_Cells, Ints]:
        """Also returns the cell of each row of costs."""
        first, cell = distinct_rows(costs.func, region)
        weights = costs.sum_by(cell, len(first))
        change = noise.intervals(weights, 1.0)
        return _Cells(costs.func[first], region[first], weights, change, count), cell

    def pooled(self, chosen: Bools, noise: Noise) -> Intervals:
        """Judge, for each cell, the sum of the chosen cells of its region."""
        regions, region = np.unique(self.region, return_inverse=True)
        sums = sum_rows(self.weights * chosen[:, None], region, len(regions))
        return noise.intervals(sums, _REGION_RISK).take(region)

    def partners(self, moved: Bools) -> Ints:
        """For each cell that moved, the function of its region that changed most the other way."""
        excess = self.change.excess
        order = np.argsort(excess, kind="stable")
        most_lost, most_gained = np.full((2, self.count), NONE)
        most_gained[self.region[order]] = self.func[order]
        most_lost[self.region[order[::-1]]] = self.func[order[::-1]]
        other = np.where(excess > 0, most_lost[self.region], most_gained[self.region])
        return np.where(moved & (other != self.func), other, NONE)


def find_moves(
    costs: Costs, rows: Intervals, hosts: Intervals, inlining: Inlining, noise: Noise
) -> Moves:
    """`rows` and `hosts` are by func: its self weight, and that of its whole machine code."""
    count = len(rows.base)
    moves = Moves(np.zeros(count, np.bool_), np.full(count, NONE))
    if not rows.sign.any():
        return moves
    regions = find_regions(costs, hosts, inlining, noise)
    # Only the regions of functions that changed matter, and in a big program those are few.
    changed, matters = rows.sign[costs.func] != 0, np.zeros(count, np.bool_)
    matters[regions.region[changed]] = matters[regions.inlined_region[changed]] = True
    kept = np.flatnonzero(matters[regions.region] | matters[regions.inlined_region])
    costs = Costs(*(column[kept] for column in vars(costs).values()))
    regions = Regions(regions.region[kept], regions.inlined_region[kept])
    for cells, partner in (
        _exchanged(costs, regions, rows, inlining, noise),
        _shifted(costs, regions, rows, hosts, noise),
    ):
        excess = cells.change.excess * (partner != NONE)
        credit = np.bincount(cells.func, excess, count) * rows.sign
        moved = (rows.sign != 0) & (credit >= _MOST * np.abs(rows.excess)) & ~moves.moved
        moved &= inlining.rebuilt
        order = np.argsort(excess * rows.sign[cells.func], kind="stable")
        order = order[moved[cells.func[order]]]
        moves.partner[cells.func[order]] = partner[order]
        moves.moved[moved] = True
    return moves


def _exchanged(
    costs: Costs, regions: Regions, rows: Intervals, inlining: Inlining, noise: Noise
) -> tuple[_Cells, Ints]:
    """Find guests that were renamed, inlined or outlined. Returns each cell's partner, or NONE."""
    cells, cell = _Cells.of(costs, regions.region, noise, len(rows.base))
    change = cells.change
    guest, confirmed = np.zeros((2, len(cells.func)), np.bool_)
    guest[cell[regions.region != costs.host]] = True
    confirmed[cell[regions.inlined_region != costs.host]] = True
    guest &= one_sided(np.abs(change.base), np.abs(change.new))
    renamed = _renamed(cells, guest, rows, inlining.resource, noise)
    guest, rest = guest & (renamed == NONE), ~guest
    host = cells.pooled(rest, noise)
    # Only guests that changed the other way can have taken the host's cost, or given it theirs.
    guest &= (change.excess * host.excess < 0) | confirmed
    guests, whole = cells.pooled(guest, noise), cells.pooled(guest | rest, noise)
    given, taken = np.abs(guests.excess), np.abs(host.excess) * (guests.excess * host.excess < 0)
    # Exact counts show the few instructions that inlining always adds or saves.
    is_slight = (whole.error == 0) & (np.abs(whole.excess) <= TOLERANCE * np.maximum(given, taken))
    unchanged = (whole.sign == 0) | is_slight
    host_moved = (taken > 0) & ((given >= taken) | (unchanged & (given >= _MOST * taken)))
    guest_moved = (taken >= given) | (unchanged & (taken >= _MOST * given))
    # A large host is too noisy to show a small guest, but debug information may say where it is.
    guest_moved = (guest_moved & (taken > host.error)) | (unchanged & confirmed)
    moved = (guest & guest_moved) | (rest & host_moved & (change.excess * host.excess > 0))
    partner = np.where(guest & moved, cells.region, cells.partners(moved))
    return cells, np.where(renamed != NONE, renamed, partner)


def _renamed(cells: _Cells, guest: Bools, rows: Intervals, resource: Ints, noise: Noise) -> Ints:
    """Pair a function that went with one that came in its place, at the same cost."""
    excess, partner = cells.change.excess, np.full(len(cells.func), NONE)
    came_or_went = (rows.sign != 0) & one_sided(np.abs(rows.base), np.abs(rows.new))
    lone = np.flatnonzero(guest & came_or_went[cells.func])
    lone = lone[np.argsort(-np.abs(excess[lone]), kind="stable")[:_MOST_RENAMES]]
    gone, new = (
        each.ravel() for each in np.meshgrid(lone[excess[lone] < 0], lone[excess[lone] > 0])
    )
    ratio = np.minimum(-excess[gone], excess[new]) / np.maximum(-excess[gone], excess[new])
    alike = (cells.region[gone] == cells.region[new]) & (ratio >= _ALL)
    alike &= resource[cells.func[gone]] == resource[cells.func[new]]
    gone, new, ratio = gone[alike], new[alike], ratio[alike]
    equal = noise.intervals(cells.weights[gone] + cells.weights[new], _REGION_RISK).sign == 0
    for at in np.flatnonzero(equal)[np.argsort(-ratio[equal], kind="stable")].tolist():
        if partner[gone[at]] == partner[new[at]] == NONE:
            partner[gone[at]], partner[new[at]] = cells.func[new[at]], cells.func[gone[at]]
    return partner


def _shifted(
    costs: Costs, regions: Regions, rows: Intervals, hosts: Intervals, noise: Noise
) -> tuple[_Cells, Ints]:
    """Find cost that debug information gives to another function of the same machine code."""
    count = len(rows.base)
    cells, cell = _Cells.of(costs, regions.inlined_region, noise, count)
    excess, sign = cells.change.excess, rows.sign[cells.func]
    whole = cells.pooled(np.ones(len(excess), np.bool_), noise)
    lost, gained = (
        np.bincount(cells.region, np.maximum(way * excess, 0) * (sign == way), count)[cells.region]
        for way in (-1, 1)
    )
    # Either the region's sum shows that nothing is left over, or its clear changes do.
    balanced = np.abs(whole.excess) <= (1 - _ALL) * np.maximum(lost, gained)
    balanced |= np.minimum(lost, gained) >= _ALL * np.maximum(lost, gained)
    # If what the code calls has changed too, then it does other work than it did.
    region_of = np.arange(count)
    region_of[costs.host] = regions.inlined_region
    called = np.flatnonzero((costs.caller >= 0) & (region_of[costs.host] == costs.host))
    called = called[(hosts.sign[costs.host[called]] != 0) & (rows.sign[costs.func[called]] != 0)]
    callees = noise.intervals(costs.weights[called], 1.0).excess
    stirred = np.abs(sum_by(region_of[costs.caller[called]], callees, count))[cells.region]
    steady = (whole.sign == 0) & (stirred <= _MOST * np.maximum(lost, gained))
    # Opposite changes alone may be two real ones. The compiler must have arranged the code anew.
    came_or_went = one_sided(np.abs(cells.change.base), np.abs(cells.change.new)) & (sign != 0)
    rearranged = np.zeros(count, np.bool_)
    rearranged[cells.region[came_or_went]] = True
    rearranged[regions.inlined_region[regions.inlined_region != costs.host]] = True
    partner = cells.partners(balanced & steady & rearranged[cells.region] & (excess * sign > 0))
    # Inlining hands the host some of a guest's instructions, too few to show in the guest's row.
    guests = np.unique(cell[regions.inlined_region != costs.host])
    size = (np.abs(cells.change.base) + np.abs(cells.change.new)) / 2
    guests = guests[np.argsort(size[guests], kind="stable")]
    largest = np.full(count, NONE)
    largest[cells.region[guests]] = guests
    guest = largest[cells.region]
    handed = (
        (cells.func == cells.region)
        & (whole.sign == 0)
        & (follow(size, guest, 0) >= np.abs(excess))
    )
    return cells, np.where(handed & (guest != NONE), follow(cells.func, guest), partner)
