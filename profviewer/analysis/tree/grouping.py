"""Merging the rows of a forest that have the same labels all the way from the root."""

from __future__ import annotations

import itertools

import numpy as np

from profviewer.analysis.arrays import run_starts
from profviewer.frozen import frozen
from profviewer.model.forest import depths, sum_down, sum_up
from profviewer.model.table import NONE, Ints, distinct_rows, follow, repeat, sort_keys

# A level costs about as much as this many rows, so deep, thin forests are hashed instead.
_ROWS_PER_LEVEL = 200
_ALWAYS_BY_LEVEL = 300


@frozen(eq=False)
class Grouped:
    """Nodes are numbered by level, parent and label, so the order of the rows has no say."""

    parent: Ints
    label: Ints
    of_row: Ints
    level_sizes: Ints


def group_paths(parent: Ints, label: Ints) -> Grouped:
    depth = depths(parent)
    levels = int(depth.max(initial=-1)) + 1
    if levels > _ALWAYS_BY_LEVEL and (levels > 0xFFFF or levels * _ROWS_PER_LEVEL > len(parent)):
        return group_by_hash(parent, label, depth)
    # Narrow keys get numpy's radix sort.
    depth = depth.astype(np.uint8 if levels <= 256 else np.uint16)
    return group_by_level(parent, label, depth)


def group_by_level(parent: Ints, label: Ints, depth: Ints) -> Grouped:
    bits = int(label.max(initial=0)).bit_length()
    by_depth = np.argsort(depth, kind="stable")
    levels = np.arange(int(depth.max()) + 1 if len(depth) else 0, dtype=depth.dtype)
    edges = depth.searchsorted(levels, "right", by_depth).tolist()
    of_row = np.empty(len(parent) + 1, np.int32)
    of_row[NONE] = NONE
    node_parent, node_label = np.empty(len(parent), np.int32), np.empty(len(parent), np.int32)
    above, count = NONE, 0  # the first node of the level above, and of this one
    sizes = []
    for start, stop in itertools.pairwise([0, *edges]):
        rows = by_depth[start:stop]
        keys = np.left_shift(of_row.take(parent.take(rows)) - above, bits, dtype=np.int64)
        keys |= label.take(rows)
        keys, order = sort_keys(keys)
        rows, starts = rows.take(order), run_starts(keys)
        of_row[rows] = starts.cumsum(dtype=np.int32) + (count - 1)
        firsts = starts.nonzero()[0]
        new = slice(count, count + len(firsts))
        keys = keys.take(firsts)
        node_parent[new], node_label[new] = (keys >> bits) + above, keys & ((1 << bits) - 1)
        above, count = new.start, new.stop
        sizes.append(len(firsts))
    return Grouped(
        node_parent[:count].copy(), node_label[:count].copy(), of_row[:-1], np.array(sizes, np.intp)
    )


def group_by_hash(parent: Ints, label: Ints, depth: Ints) -> Grouped:
    """Sum a hash of (label, depth) along each path, and verify the groups that this gives."""
    steps = np.unique(depth.astype(np.int64) << 32 | label, return_inverse=True)[1]
    for seed in itertools.count():
        salts = np.random.default_rng(seed).integers(0, 2**64, len(parent), np.uint64)
        first_row, of_row = distinct_rows(sum_down(parent, salts[steps]))
        above = follow(of_row, parent)
        first = first_row[of_row]
        if np.array_equal(above, above[first]) and np.array_equal(label, label[first]):
            break
    node_parent = above[first_row]
    position, _ = preorder(node_parent, np.lexsort((label[first_row], node_parent)))
    order = np.lexsort((position, depth[first_row]))
    number = np.empty(len(order), np.int32)
    number[order] = np.arange(len(order))
    return Grouped(
        follow(number, node_parent[order]),
        label[first_row[order]],
        number[of_row],
        np.bincount(depth[first_row]),
    )


def preorder(
    parent: Ints, by_parent: Ints | None = None, own: Ints | None = None
) -> tuple[Ints, Ints]:
    """Return each node's depth-first position, and the position after its last descendant.

    `by_parent` sorts the nodes by parent; leave it out if they are sorted already. `own` is how
    many positions each node takes before its children, if not one.
    """
    size = sum_up(parent, np.ones(len(parent), np.int8) if own is None else own).astype(np.int32)
    order = slice(None) if by_parent is None else by_parent
    # The running sum may wrap around, but its differences among siblings are below 2**31.
    before = np.cumsum(size[order], dtype=np.int32)
    before -= size[order]
    first_child = np.flatnonzero(run_starts(parent[order]))
    before -= repeat(before.take(first_child), np.diff(first_child, append=len(parent)))
    step = (parent >= 0).astype(np.int32) if own is None else follow(own, parent, 0)
    step[order] += before
    position = sum_down(parent, step)
    return position, position + size
