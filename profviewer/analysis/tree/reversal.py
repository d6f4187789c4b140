"""Reading the paths of a forest from their ends, at a cost that depth multiplies by its logarithm.

This is a suffix array over a forest: paths are ranked by their last 1, 2, 4... labels.
"""

from __future__ import annotations

import numpy as np

from profviewer.analysis.arrays import spread_ranges
from profviewer.model.forest import depths
from profviewer.model.table import NONE, Ints


def reverse_paths(parent: Ints, label: Ints, ends: Ints, group: Ints) -> tuple[Ints, Ints, Ints]:
    """Make a forest of the paths from `ends` upwards. Those of one group share equal starts.

    Returns each new row's parent, an old row that it stands for, and the last row of each path.
    """
    ranks, jumps = _ranks_and_jumps(parent, label)
    order = np.lexsort((ranks[-1][ends], group))
    ends, group, count = ends[order], group[order], len(ends)
    length = depths(parent)[ends].astype(np.int64) + 1
    # Sorted, a path adds only the rows that it does not share with the path before.
    shared, one, other = np.zeros(count, np.int64), ends[:-1], ends[1:]
    for power, (rank, jump) in reversed(list(enumerate(zip(ranks, jumps, strict=True)))):
        same = (rank[one] == rank[other]) & (group[:-1] == group[1:])
        shared[1:] += same * (1 << power)
        one, other = np.where(same, jump[one], one), np.where(same, jump[other], other)
    path, depth = spread_ranges(np.minimum(shared, length), length)
    keys = np.sort(depth * count + path)
    depth, path = np.divmod(keys, count)
    source = ends[path]
    for power, jump in enumerate(jumps):
        source = np.where(depth & (1 << power), jump[source], source)
    # A path's row at some depth was added by the last path, up to itself, that added one there.
    last = np.empty(count, np.intp)
    last[order] = keys.searchsorted((length - 1) * count + np.arange(count), "right") - 1
    return (keys.searchsorted(keys - count, "right") - 1).astype(np.int32), source, last


def _ranks_and_jumps(parent: Ints, label: Ints) -> tuple[list[Ints], list[Ints]]:
    """For each power of two: the rows' order by that many labels, and their ancestors that far up.

    Each array has one more item, for NONE.
    """
    ranks, jumps = [np.append(label.astype(np.int64) + 1, 0)], [np.append(parent, NONE)]
    while jumps[-1].max() != NONE:
        rank, jump = ranks[-1], jumps[-1]
        ranks.append(np.unique(rank * (rank.max() + 1) + rank[jump], return_inverse=True)[1])
        jumps.append(jump[jump])
    return ranks, jumps
