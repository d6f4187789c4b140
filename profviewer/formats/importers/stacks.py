"""Turns many paths of frames into one stack table."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from profviewer.model.builder import Interner
from profviewer.model.table import NONE, Ints
from profviewer.model.tables import Stacks

# With fewer paths than this left at a depth, a dictionary is quicker than a round of numpy calls.
_FEW = 48


def stacks_of_paths(frames: Ints, lengths: Ints) -> tuple[Stacks, Ints]:
    """Return the table, and each path's stack: NONE for an empty path.

    `frames` holds the paths end to end, each with its root first.
    """
    order = np.argsort(-lengths, kind="stable")
    starts = (np.cumsum(lengths) - lengths)[order]
    longest_first = lengths[order]
    ascending = longest_first[::-1].copy()
    reached = np.full(len(lengths), NONE, np.int64)  # each path's stack so far
    parents, leaves = [], []
    depth = rows = 0
    while (alive := len(lengths) - int(np.searchsorted(ascending, depth, "right"))) >= _FEW:
        keys, row = np.unique(
            reached[:alive] << 32 | frames[starts[:alive] + depth], return_inverse=True
        )
        parents.append(keys >> 32)
        leaves.append(keys & 0xFFFFFFFF)
        reached[:alive] = rows + row
        rows += len(keys)
        depth += 1
    deep: Interner[tuple[int, int]] = Interner()
    for path in range(alive):
        parent, start = reached.item(path), starts.item(path)
        for frame in frames[start + depth : start + longest_first[path]].tolist():
            parent = rows + deep[parent, frame]
        reached[path] = parent
    pairs = np.array(list(deep), np.int64).reshape(-1, 2)
    stack = np.empty(len(lengths), np.int32)
    stack[order] = reached
    table = Stacks(
        parent=np.concatenate([*parents, pairs[:, 0]]), frame=np.concatenate([*leaves, pairs[:, 1]])
    )
    return table, stack


def flatten(paths: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
    """Return the paths end to end, and their lengths."""
    lengths = np.fromiter(map(len, paths), np.int64, len(paths))
    items: Iterable[int] = itertools.chain.from_iterable(paths)
    return np.fromiter(items, np.int64, int(lengths.sum())), lengths


def root_first(frames: Ints, lengths: Ints) -> Ints:
    """Reverse each of the paths, which lie end to end."""
    ends = np.cumsum(lengths)
    return frames[np.repeat(2 * ends - lengths - 1, lengths) - np.arange(len(frames))]


def counts_within(lengths: Ints) -> Ints:
    """Return 0, 1, 2… for each run of these lengths."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
