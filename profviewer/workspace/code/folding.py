"""Which stretches of a long listing to fold away."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from profviewer.model.table import Bools, Ints
from profviewer.workspace.code.listings import AssemblyListing

_SHORT_LISTING = 120  # rows; nothing folds in it
_SHORTEST_FOLD = 8
_CONTEXT = 2
_COLD_SHARE = 0.001  # of the machine function


def folds_around(kept: Bools) -> list[range]:
    """Return the long stretches without a kept row, less a few rows of context."""
    if len(kept) <= _SHORT_LISTING or not kept.any():
        return []
    near = np.convolve(kept, np.ones(2 * _CONTEXT + 1), "same") > 0
    edges = np.flatnonzero(np.diff(near, prepend=True, append=True)).reshape(-1, 2).tolist()
    return [range(start, stop) for start, stop in edges if stop - start >= _SHORTEST_FOLD]


def unfolded_rows(count: int, folds: Iterable[range]) -> Ints:
    """Return the rows that show. A fold's first row stands for all of it."""
    shows = np.ones(count, np.bool_)
    for fold in folds:
        shows[fold.start + 1 : fold.stop] = False
    return np.flatnonzero(shows)


def _warm_rows(listing: AssemblyListing) -> Bools:
    """Mark the blocks that have more than a trace of the weight."""
    weights = np.abs(listing.block_totals)
    is_warm = weights > min(_COLD_SHARE * abs(listing.symbol_total), weights.max(initial=0) / 2)
    return np.repeat(is_warm, np.diff(listing.code.blocks))


def cold_folds(listing: AssemblyListing) -> list[range]:
    if listing.code.problem:
        return []
    # The selected function may be a small part of its host.
    is_inlined = not listing.own.all()
    return folds_around(_warm_rows(listing) | (listing.own & (listing.total != 0) & is_inlined))
