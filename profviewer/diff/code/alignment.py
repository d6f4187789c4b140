"""Aligning two sequences by content, in time close to linear.

Short stretches are aligned exactly. Long ones are first cut at runs of items that occur once on
each side, as patience diff does with single lines; machine code repeats too much for single items.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Hashable, Sequence

import numpy as np

from profviewer.model.builder import Interner
from profviewer.model.table import NONE, Ints

Pair = tuple[int, int]
"""A row of the base and a row of the new sequence. One of them may be NONE."""

_EXACT_CELLS = 1 << 18
_WINDOW = 400
_RUN_LENGTHS = (32, 8, 3, 1)


def align(base: Sequence[Sequence[Hashable]], new: Sequence[Sequence[Hashable]]) -> list[Pair]:
    """Return every row of both sides once, in order, with alike rows paired.

    Each row is a tuple of keys, from the strictest to the loosest. The more keys two rows share,
    the better they pair; rows that share none never do.
    """
    numbers: Interner[Hashable] = Interner()
    levels = len(base[0]) if base else len(new[0]) if new else 1
    a, b = (
        numbers.number_all([key for row in rows for key in row]).reshape(-1, levels)
        for rows in (base, new)
    )
    matched: list[Pair] = []
    pending = [(0, len(a), 0, len(b), 0)]
    while pending:
        a_start, a_stop, b_start, b_stop, attempt = pending.pop()
        left, right = a[a_start:a_stop], b[b_start:b_stop]
        if not len(left) or not len(right):
            continue
        if len(left) * len(right) <= _EXACT_CELLS or attempt == levels * len(_RUN_LENGTHS):
            matched += [(a_start + i, b_start + j) for i, j in _align_in_windows(left, right)]
            continue
        length, level = divmod(attempt, levels)
        runs = unique_runs_in_both(left[:, level], right[:, level], _RUN_LENGTHS[length])
        anchors = _in_order(runs)
        # A few chance likenesses between unrelated stretches would drag everything out of line.
        if len(anchors) * 50 < min(len(left), len(right)):
            anchors = []
        at_a, at_b = a_start, b_start
        for i, j in anchors:
            if a_start + i > at_a and b_start + j > at_b:
                pending.append((at_a, a_start + i, at_b, b_start + j, attempt + 1))
            matched.append((a_start + i, b_start + j))
            at_a, at_b = a_start + i + 1, b_start + j + 1
        pending.append((at_a, a_stop, at_b, b_stop, attempt + 1))
    return _with_gaps(sorted(matched), len(a), len(b))


def with_moves(pairs: list[Pair], base_count: int, new_count: int) -> tuple[list[Pair], set[int]]:
    """Lay out pairs that may cross, in the new order. Also returns the new rows that have moved.

    A row that only the base has follows the one before it, wherever that went.
    """
    base_of = {j: i for i, j in pairs}
    is_paired = set(base_of.values())
    rows: list[Pair] = []
    for j in range(NONE, new_count):
        i = base_of.get(j, NONE)
        rows.append((i, j))
        while (i != NONE or j == NONE) and (i := i + 1) < base_count and i not in is_paired:
            rows.append((i, NONE))
    return rows[1:], base_of.keys() - {j for _, j in _in_order(sorted(pairs))}


def unique_runs_in_both(a: Ints, b: Ints, length: int) -> list[Pair]:
    """Return where the runs of items start that occur exactly once on each side, in `a`'s order."""
    if min(len(a), len(b)) < length:
        return []
    (a_runs, a_rows), (b_runs, b_rows) = _unique_runs(a, length), _unique_runs(b, length)
    _, in_a, in_b = np.intersect1d(a_runs, b_runs, assume_unique=True, return_indices=True)
    return sorted(zip(a_rows[in_a].tolist(), b_rows[in_b].tolist(), strict=True))


def _in_order(pairs: list[Pair]) -> list[Pair]:
    """The longest chain of these ascending pairs in which the partners ascend too."""
    tails: list[int] = []
    ends: list[int] = []
    before = []
    for index, (_, partner) in enumerate(pairs):
        size = bisect_left(tails, partner)
        before.append(ends[size - 1] if size else NONE)
        tails[size : size + 1], ends[size : size + 1] = [partner], [index]
    chain, index = [], ends[-1] if ends else NONE
    while index != NONE:
        chain.append(pairs[index])
        index = before[index]
    return chain[::-1]


def _unique_runs(items: Ints, length: int) -> tuple[Ints, Ints]:
    hashes = np.zeros(len(items) - length + 1, np.uint64)
    for offset in range(length):
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes += items[offset : offset + len(hashes)].astype(np.uint64)
    runs, rows, counts = np.unique(hashes, return_index=True, return_counts=True)
    return runs[counts == 1], rows[counts == 1]


def _align_in_windows(a: Ints, b: Ints) -> list[Pair]:
    """Align exactly if that is cheap; otherwise a window at a time, trusting its first half."""
    matched: list[Pair] = []
    i = j = 0
    while (len(a) - i) * (len(b) - j) > _EXACT_CELLS and min(len(a) - i, len(b) - j) > 8:
        pairs = _align_exactly(a[i : i + _WINDOW], b[j : j + _WINDOW])
        kept = pairs[: (len(pairs) + 1) // 2]
        matched += [(i + x, j + y) for x, y in kept]
        x, y = kept[-1] if kept else (NONE, NONE)
        if x + y < _WINDOW // 4:
            # Little is alike here. Move on in proportion, so that both ends are reached together.
            share = (len(a) - i) / (len(a) - i + len(b) - j)
            x, y = max(x, int(share * _WINDOW / 2)), max(y, int((1 - share) * _WINDOW / 2))
        i, j = i + x + 1, j + y + 1
    return matched + [(i + x, j + y) for x, y in _align_exactly(a[i:], b[j:])]


def _align_exactly(a: Ints, b: Ints) -> list[Pair]:
    """The ordered pairing with the highest score (Needleman-Wunsch, with free gaps)."""
    if len(a) > len(b):
        return [(i, j) for j, i in _align_exactly(b, a)]
    if not len(a):
        return []
    alike = a[:, None, :] == b[None, :, :]
    # Squared, so that one exact pair beats several loose ones. Pairs whose neighbours also pair
    # earn a little more, which keeps a stray `}` or `ret` from splitting a changed block.
    score = 4 * alike.sum(axis=2, dtype=np.int32) ** 2
    paired = score > 0
    both = paired[1:, 1:] & paired[:-1, :-1]
    score[1:, 1:] += both
    score[:-1, :-1] += both
    best = np.zeros((len(a) + 1, len(b) + 1), np.int32)
    for i in range(len(a)):
        np.maximum.accumulate(np.maximum(best[i, 1:], best[i, :-1] + score[i]), out=best[i + 1, 1:])
    pairs, i, j = [], len(a), len(b)
    while i and j:
        if best.item(i, j) == best.item(i, j - 1):
            j -= 1
        elif best.item(i, j) == best.item(i - 1, j):
            i -= 1
        else:
            i, j = i - 1, j - 1
            pairs.append((i, j))
    return pairs[::-1]


def _with_gaps(matched: list[Pair], base_count: int, new_count: int) -> list[Pair]:
    rows: list[Pair] = []
    at_base = at_new = 0
    for i, j in [*matched, (base_count, new_count)]:
        rows += [(row, NONE) for row in range(at_base, i)]
        rows += [(NONE, row) for row in range(at_new, j)]
        rows.append((i, j))
        at_base, at_new = i + 1, j + 1
    return rows[:-1]
