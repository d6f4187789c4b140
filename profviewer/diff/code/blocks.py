"""Matching the basic blocks of two builds of a function, wherever the compiler has put them.

Whole blocks are matched first. The rows left over, as where a block was split or two were merged,
are matched again in the same way.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from profviewer.diff.code.alignment import Pair, align, unique_runs_in_both
from profviewer.diff.code.likeness import MatchedRows, StretchMatcher
from profviewer.diff.code.places import number_places
from profviewer.frozen import frozen
from profviewer.model.builder import Interner
from profviewer.model.table import NONE, Floats, Ints
from profviewer.workspace.code.listings import Disassembly

_ROUNDS = 3
_ANCHOR_ROWS = 4


class MachineCode(NamedTuple):
    """One build's code of the function."""

    code: Disassembly
    keys: Sequence[Sequence[Hashable]]  # each row's content: exactly, without registers, its kind
    weights: Floats


@frozen()
class BlockMatch:
    """The rows that pair, and the groups within which cost can shift without having changed."""

    pairs: list[Pair]
    groupings: Sequence[tuple[Ints, Ints]]  # each numbers the rows of both sides; NONE is no group


def match_blocks(base: MachineCode, new: MachineCode) -> BlockMatch:
    numbers: Interner[Hashable] = Interner()
    a, b = (
        numbers.number_all([key for row in side.keys for key in row]).reshape(-1, 3)
        for side in (base, new)
    )
    is_same = np.array_equal(a[:, 1], b[:, 1])
    anchors = (
        [(row, row) for row in range(len(a))]
        if is_same
        else unique_runs_in_both(a[:, 1], b[:, 1], _ANCHOR_ROWS)
    )
    places = number_places(base.code.chains, new.code.chains, anchors)
    old = MatchedRows(base.code, base.weights, a, places[0], 0)
    now = MatchedRows(new.code, new.weights, b, places[1], 1)
    if is_same:
        old.partner = now.partner = list(range(len(a)))
    for _ in range(_ROUNDS):
        if (left := old.unpaired()) and (right := now.unpaired()):
            for stretches in StretchMatcher(old, left, now, right).pairs():
                _pair_rows(old, now, *stretches)
    _fill_gaps(old, now)
    pairs = [(i, j) for i, j in enumerate(old.partner) if j != NONE]
    lines = np.array(places[0].line), np.array(places[1].line)
    callees = _callee_groups(base, a), _callee_groups(new, b)
    # In the same code, one call that does more and another that does less are two changes.
    return BlockMatch(pairs, [_block_groups(old, now, pairs), *[lines, callees] * (not is_same)])


def _pair_rows(old: MatchedRows, now: MatchedRows, left: range, right: range) -> None:
    a, b = old.keys[left.start : left.stop], now.keys[right.start : right.stop]
    is_same = len(a) == len(b) and all(x[1] == y[1] for x, y in zip(a, b, strict=True))
    for i, j in enumerate(range(len(a))) if is_same else align(a, b):
        if NONE not in (i, j):
            old.partner[left[i]], now.partner[right[j]] = right[j], left[i]


def _fill_gaps(old: MatchedRows, now: MatchedRows) -> None:
    """Align what lies between the same two pairs on both sides: code rewritten in place."""
    pairs = [(i, j) for i, j in enumerate(old.partner) if j != NONE]
    ends = [(-1, -1), *pairs, (len(old.partner), len(now.partner))]
    for (i, j), (next_i, next_j) in itertools.pairwise(ends):
        left, right = range(i + 1, next_i), range(j + 1, next_j)
        if left and right and all(now.partner[row] == NONE for row in right):
            _pair_rows(old, now, left, right)


def _block_groups(old: MatchedRows, now: MatchedRows, pairs: list[Pair]) -> tuple[Ints, Ints]:
    """Number a block as the one that most of its rows pair with, and a copy as its original."""
    a, b = (np.repeat(range(len(s.blocks)), list(map(len, s.blocks))) for s in (old, now))
    group = np.arange(len(old.blocks)) + len(now.blocks)
    for (left, right), _ in reversed(Counter((a[i], b[j]) for i, j in pairs).most_common()):
        group[left] = right
    a = group[a]
    for side, groups, other, others in ((old, a, now, b), (now, b, old, a)):
        if copies := [rows for rows in side.unpaired() if len(rows) > 2 and side.share(rows)]:
            ran = [rows for rows in other.blocks if other.share(rows)]
            for copy, original in StretchMatcher(side, copies, other, ran).originals():
                groups[copy.start : copy.stop] = others[original.start]
    return a, b


def _callee_groups(side: MachineCode, keys: Ints) -> Ints:
    groups, calls = np.full(len(keys), NONE), list(side.code.callees)
    groups[calls] = keys[calls, 1]
    return groups
