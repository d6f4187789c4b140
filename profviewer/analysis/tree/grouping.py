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

    def preorder(self) -> tuple[Ints, Ints]:
        """Return `preorder(self.parent)`, in a fraction of its time if the levels are wide."""
        parent, count = self.parent, len(self.parent)
        if _is_thin(len(self.level_sizes), count):
            return preorder(parent)
        edges = [0, *self.level_sizes.cumsum().tolist()]
        levels = list(itertools.starmap(slice, itertools.pairwise(edges)))
        size = np.ones(count, np.int32)
        for level in levels[:0:-1]:
            np.add.at(size, parent[level], size[level].copy())
        # Before a node come its ancestors, the nodes to their left on their levels, and the whole
        # subtrees to its own left.
        position = np.zeros(count, np.int32)
        for above, level in itertools.pairwise(levels):
            position[level] = position.take(parent[level]) + (parent[level] - (above.start - 1))
        for level in levels:
            position[level] += size[level].cumsum(dtype=np.int32)
        return np.subtract(position, size, out=size), position


def group_paths(parent: Ints, label: Ints) -> Grouped:
    depth = depths(parent)
    levels = int(depth.max(initial=-1)) + 1
    if _is_thin(levels, len(parent)):
        return group_by_hash(parent, label, depth)
    # Narrow depths take less memory, and get numpy's radix sort.
    depth = depth.astype(np.uint8 if levels <= 256 else np.uint16)
    return group_by_level(parent, label, depth)


def _is_thin(levels: int, rows: int) -> bool:
    return levels > _ALWAYS_BY_LEVEL and (levels > 0xFFFF or levels * _ROWS_PER_LEVEL > rows)


def group_by_level(parent: Ints, label: Ints, depth: Ints) -> Grouped:
    bits = int(label.max(initial=0)).bit_length()
    by_depth, edges = _by_depth(depth)
    of_row = np.empty(len(parent) + 1, np.int32)
    of_row[NONE] = NONE
    node_parent, node_label = np.empty(len(parent), np.int32), np.empty(len(parent), np.int32)
    above, count = NONE, 0  # the first node of the level above, and of this one
    sizes = []
    for start, stop in itertools.pairwise([0, *edges]):
        rows = by_depth[start:stop].astype(np.intp)
        keys = np.subtract(of_row.take(parent.take(rows)), above, dtype=np.int64)
        keys <<= bits
        keys |= label.take(rows)
        keys, order = sort_keys(keys, limit=(count - above) << bits)
        rows, starts = rows.take(order), run_starts(keys)
        numbers = starts.astype(np.int32)
        numbers[0] = count
        of_row[rows] = np.add.accumulate(numbers, out=numbers)
        keys = keys.compress(starts)
        new = slice(count, count + len(keys))
        node_parent[new], node_label[new] = (keys >> bits) + above, keys & ((1 << bits) - 1)
        above, count = new.start, new.stop
        sizes.append(len(keys))
    for column in node_parent, node_label:
        column.resize(count, refcheck=False)
    return Grouped(node_parent, node_label, of_row[:-1], np.array(sizes, np.intp))


def _by_depth(depth: Ints) -> tuple[Ints, list[int]]:
    """Return the rows in order of depth, and where each level ends among them."""
    levels = np.arange(int(depth.max()) + 1 if len(depth) else 0, dtype=depth.dtype)
    bits = len(depth).bit_length()
    if len(levels) << bits > 1 << 32:
        order = np.argsort(depth, kind="stable")
        return order, depth.searchsorted(levels, "right", order).tolist()
    # A depth and a row as one number sort in half that time, and half the memory.
    rows = np.left_shift(depth, bits, dtype=np.uint32, casting="unsafe")
    rows |= np.arange(len(depth), dtype=np.uint32)
    rows.sort()
    ends = rows.searchsorted(levels.astype(np.uint32) << bits | (1 << bits) - 1, "right")
    rows &= (1 << bits) - 1
    return rows, ends.tolist()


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
