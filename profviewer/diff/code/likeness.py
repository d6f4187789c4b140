"""Which stretches of two builds' code are alike, and so belong together.

Stretches are alike by the features that they share: source lines, callees and instructions, the
rare ones counting most. The surest pairs are taken first, and each makes its neighbours likelier.
"""

from __future__ import annotations

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np

from profviewer.diff.code.places import RowPlaces
from profviewer.model.table import NONE, Floats, Ints
from profviewer.workspace.code.listings import Disassembly

_COMMON = 24  # stretches that share a feature, beyond which it suggests no pair
_CANDIDATES = 4
_LEAST_ALIKE = 0.3
_LEAST_ALIKE_NEIGHBOUR = 0.1
_LEAST_ROWS = 3  # of a stretch that may pair from afar without a line in common
_NEIGHBOUR_BONUS = 0.25
_RIVAL_PENALTY = 0.2
_HEAT_BONUS = 0.8
_HOT_SHARE = 0.01  # of the function; cooler stretches earn that bonus only in part

_Entry = tuple[float, int, int]  # the negated score, and a stretch of each side


class MatchedRows:
    """One side's rows, and the partner that each has found."""

    def __init__(
        self, code: Disassembly, weights: Floats, keys: Ints, places: RowPlaces, side: int
    ) -> None:
        self.blocks = list(itertools.starmap(range, itertools.pairwise(code.blocks.tolist())))
        self.jumps, self.places = code.jumps, places
        self._running = [0.0, *np.abs(weights).cumsum().tolist()]
        self.partner = [NONE] * len(keys)
        # Two rows without a line have nothing in common by that.
        self.keys = [
            (*key, place if place != NONE else ~side)
            for key, place in zip(keys.tolist(), places.exact, strict=True)
        ]

    def unpaired(self) -> list[range]:
        """Return the stretches that have no partner yet, cut at the ends of blocks."""
        return [
            range(rows[0], rows[-1] + 1)
            for block in self.blocks
            for is_free, group in itertools.groupby(block, lambda row: self.partner[row] == NONE)
            if is_free and (rows := list(group))
        ]

    def share(self, rows: range) -> float:
        """Return the part of the function's weight that these rows have."""
        return (self._running[rows.stop] - self._running[rows.start]) / (self._running[-1] or 1)


class _Stretch:
    """Rows that follow each other within a block."""

    def __init__(self, side: MatchedRows, rows: range) -> None:
        keys = side.keys[rows.start : rows.stop]
        self.rows, self.share = rows, side.share(rows)
        self.kinds = {kind for _, _, kind, _ in keys}
        self.lines = set(side.places.line[rows.start : rows.stop]) - {NONE}
        self.features: set[Hashable] = {(0, line) for line in self.lines}
        for exact, respelt, kind, place in keys:
            self.features.update(((1, exact), (2, respelt), (3, kind)))
            if place >= 0:
                self.features.update(((4, place), (5, place, kind)))
        self.worth = 0.0


class StretchMatcher:
    """Weighs some stretches of one build against some of the other."""

    def __init__(
        self, old: MatchedRows, left: Sequence[range], now: MatchedRows, right: Sequence[range]
    ) -> None:
        self._sides = old, now
        self._left = [_Stretch(old, rows) for rows in left]
        self._right = [_Stretch(now, rows) for rows in right]
        both, blocks = self._left + self._right, len(old.blocks) + len(now.blocks)
        counts = Counter(itertools.chain.from_iterable(each.features for each in both))
        self._rarity = {feature: math.log(1 + blocks / count) for feature, count in counts.items()}
        for each in both:
            each.worth = self._worth(each.features)
        self._holding = [
            {row: number for number, rows in enumerate(side) for row in rows}
            for side in (left, right)
        ]

    def pairs(self) -> Iterator[tuple[range, range]]:
        """Give each stretch one partner at most."""
        heap = [*self._candidates(), *self._beside_paired_rows()]
        heapq.heapify(heap)
        left, right = set(), set()
        while heap:
            _, i, j = heapq.heappop(heap)
            if i not in left and j not in right:
                left.add(i)
                right.add(j)
                yield self._left[i].rows, self._right[j].rows
                for entry in self._neighbours(self._left[i].rows, self._right[j].rows):
                    heapq.heappush(heap, entry)

    def originals(self) -> Iterator[tuple[range, range]]:
        """Give each stretch of the first side the one that it is most likely a copy of."""
        best = {i: j for _, i, j in sorted(self._candidates(), reverse=True)}
        return ((self._left[i].rows, self._right[j].rows) for i, j in best.items())

    def _worth(self, features: Iterable[Hashable]) -> float:
        return math.fsum(map(self._rarity.__getitem__, features))

    def _likeness(self, i: int, j: int) -> float:
        a, b = self._left[i], self._right[j]
        if a.kinds.isdisjoint(b.kinds):
            return 0.0
        return 2 * self._worth(a.features & b.features) / (a.worth + b.worth)

    def _entry(self, score: float, i: int, j: int) -> _Entry:
        """Of several copies of a block, the ones that ran belong together."""
        low, high = sorted((self._left[i].share, self._right[j].share))
        if high:
            score += _HEAT_BONUS * (math.sqrt(low / high) - 0.5) * min(0.2 + high / _HOT_SHARE, 1)
        return -score, i, j

    def _candidates(self) -> Iterator[_Entry]:
        holders: dict[Hashable, list[int]] = {}
        for j, stretch in enumerate(self._right):
            for feature in stretch.features:
                holders.setdefault(feature, []).append(j)
        hot = [j for j, stretch in enumerate(self._right) if stretch.share > _HOT_SHARE / 2]
        for i, stretch in enumerate(self._left):
            found = (holders.get(feature, ()) for feature in stretch.features)
            hits = Counter(itertools.chain.from_iterable(js for js in found if len(js) <= _COMMON))
            likely = [j for _, j in sorted((-count, j) for j, count in hits.items())[:_CANDIDATES]]
            likely += hot if stretch.share > _HOT_SHARE / 2 else ()
            scores = sorted({(self._likeness(i, j), j) for j in likely}, reverse=True)
            for rank, (score, j) in enumerate(scores):
                if score >= _LEAST_ALIKE and _is_more_than_chance(stretch, self._right[j]):
                    # Where there is a choice, wait for a neighbour to settle it.
                    rival = scores[not rank][0] if len(scores) > 1 else 0
                    yield self._entry(score - _RIVAL_PENALTY * rival, i, j)

    def _beside_paired_rows(self) -> Iterator[_Entry]:
        yield from self._neighbours(range(-1, 0), range(-1, 0))
        for i, j in enumerate(self._sides[0].partner):
            if j != NONE:
                yield from self._neighbours(range(i, i + 1), range(j, j + 1))

    def _neighbours(self, left: range, right: range) -> Iterator[_Entry]:
        """Suggest what lies before two paired stretches, and where they lead."""
        # A branch may have been inverted, so its target may pair with the other's next row.
        after = (
            (rows.stop, side.jumps[rows[-1]] if rows.start >= 0 else NONE)
            for side, rows in zip(self._sides, (left, right), strict=True)
        )
        for x, y in ((left.start - 1, right.start - 1), *itertools.product(*after)):
            i, j = self._holding[0].get(x, NONE), self._holding[1].get(y, NONE)
            if NONE not in (i, j) and (score := self._likeness(i, j)) >= _LEAST_ALIKE_NEIGHBOUR:
                yield self._entry(score + _NEIGHBOUR_BONUS, i, j)


def _is_more_than_chance(a: _Stretch, b: _Stretch) -> bool:
    return not a.lines.isdisjoint(b.lines) or min(len(a.rows), len(b.rows)) >= _LEAST_ROWS
