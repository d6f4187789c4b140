"""Listing a function of which the profile knows the file but no line, as with Python and Java."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import numpy as np

from profviewer.analysis.weighted_stacks import WeightedStacks
from profviewer.model.runtime_code import runtime_of_function
from profviewer.model.table import NONE, Ints
from profviewer.workspace.code.extent import declaration_row, function_rows
from profviewer.workspace.code.listings import SourceListing


def placed_by_name(
    listing: SourceListing, view: WeightedStacks, funcs: Sequence[int], frames: Ints
) -> SourceListing:
    """Put the function's weight on its declaration, if the text shows clearly where that is."""
    profile, texts = view.profile, [line or "" for line in listing.lines]
    runtime = runtime_of_function(profile, funcs[0], frames)
    if listing.own.any() or runtime is None or listing.problem:
        return listing
    name = profile.func_name(funcs[0])
    row = declaration_row(texts, runtime.declaration(name))
    if row is None:
        return dataclasses.replace(listing, own=np.ones(len(texts), np.bool_))
    labels = np.full(len(profile.frames), NONE, np.int32)
    labels[frames] = 0
    weights = view.code_weights(("whole", tuple(funcs)), lambda: labels).as_dict()
    selfs, totals, own = listing.self.copy(), listing.total.copy(), listing.own.copy()
    selfs[row], totals[row] = weights.get(0, (0.0, 0.0))
    (extent,) = function_rows(texts, name, row, ())
    own[extent.start : extent.stop] = True
    note = f"{listing.note or ''} Its weight is on its declaration, found by name.".lstrip()
    return dataclasses.replace(
        listing, self=selfs, total=totals, own=own, of_file=None, note=note, stand_in_row=row
    )
