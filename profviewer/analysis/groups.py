"""Weights per library, source file, category or Rust crate."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.analysis.labels import Weights
from profviewer.analysis.view import View
from profviewer.model.builder import Interner
from profviewer.model.table import Ints

GROUPINGS = {
    "library": "Library",
    "resource": "Resource",
    "file": "Source file",
    "category": "Category",
    "crate": "Rust crate",
}
UNGROUPED = "(none)"


def group_weights(view: View, by: str) -> tuple[list[str], Weights]:
    """Return the groups' names, and weights whose labels are places in that list."""
    if by == "crate":
        view = view.with_query(view.query.replace(crates=True))
    profile, rows = view.profile, view.rows
    names: Interner[str] = Interner()

    def numbered(texts: Sequence[str]) -> Ints:
        """Number the texts; the extra last one is what NONE indexes."""
        return names.number_all([*texts, UNGROUPED])

    def texts(strings: Ints) -> list[str]:
        return [profile.strings[index] for index in strings.tolist()]

    if by == "library":
        group, of_row = numbered([lib.name for lib in profile.libs])[profile.frames.lib], rows.frame
    elif by == "category":
        group, of_row = numbered([category.name for category in profile.categories]), rows.category
    elif by == "file":
        group, of_row = numbered(texts(profile.sources.path))[profile.funcs.source], rows.func
    else:
        group, of_row = numbered(texts(profile.resources.name))[profile.funcs.resource], rows.func
    return list(names), view.row_weights(("group", by), lambda: np.take(group, of_row))
