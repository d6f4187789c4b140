"""The line that was executing in each of V8's samples."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from profviewer.formats.importers import values
from profviewer.model.table import NONE, Ints, repeat
from profviewer.system.shapes import EMPTY, SCALAR, check, checked_lazily

_TICKS = {"positionTicks": (EMPTY, [dict])}
_GOLDEN_RATIO = 0.6180339887498949


def from_ticks(nodes: Sequence[Mapping[str, Any]], ids: Sequence[Any]) -> Ints:
    """Return a line, or NONE, for each sample, from the `positionTicks` of a .cpuprofile.

    Those count a node's samples by line, but do not say which. So each line's share is spread
    evenly over the node's samples, and a range of time gets its part of every line.
    """
    ticked = [node for node in check(nodes, [_TICKS], "nodes") if node.get("positionTicks")]
    if not ticked:
        return np.full(len(ids), NONE, np.int32)
    ticks = [tick for node in ticked for tick in node["positionTicks"]]
    line = values.positions([tick.get("line") for tick in ticks], "positionTicks")
    count = values.positions([tick.get("ticks") for tick in ticks], "positionTicks").clip(0)
    owner = repeat(np.arange(len(ticked)), np.array([len(n["positionTicks"]) for n in ticked]))
    rows = {node["id"]: row for row, node in enumerate(ticked)}
    with checked_lazily(ids, [SCALAR], "samples"):
        node = np.fromiter(map(rows.get, ids, itertools.repeat(len(ticked))), np.intp, len(ids))

    # All ticks lie end to end, and each sample takes one of its node's, if there are enough.
    sampled = np.bincount(node, minlength=len(ticked) + 1)
    counted = np.bincount(owner, count, len(ticked) + 1).astype(np.int64)
    rank = _scattered_ranks(node, sampled) * np.maximum(counted, sampled)[node] // sampled[node]
    taken = np.cumsum(count, dtype=np.int64).searchsorted(
        (np.cumsum(counted) - counted)[node] + rank, side="right"
    )
    return np.where(rank < counted[node], line.take(taken, mode="clip"), NONE)


def _scattered_ranks(group: Ints, sizes: Ints) -> Ints:
    """Number the rows of each group from 0, so that close numbers lie far apart."""
    in_order = np.argsort(group, kind="stable")
    steps = np.arange(len(group))
    order = in_order[np.argsort(group[in_order] + steps * _GOLDEN_RATIO % 1)]
    rank = np.empty(len(group), np.int64)
    rank[order] = steps - (np.cumsum(sizes) - sizes)[group[order]]
    return rank


def listed(numbers: Any, count: int, label: str) -> Ints:
    """Read a trace's `lines` or `columns`, which have one for each sample, and 0 for none."""
    found = values.positions(numbers or (), label)
    return np.where(found > 0, found, NONE) if len(found) == count else np.full(count, NONE)
