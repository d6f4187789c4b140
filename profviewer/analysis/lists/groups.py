"""Weights per library, owner, resource, source file, category or Rust crate."""

from __future__ import annotations

import numpy as np

from profviewer.analysis.funcs import first_collapsed_func
from profviewer.analysis.owners.ownership import ownership
from profviewer.analysis.tree.labels import Weights
from profviewer.analysis.view import View
from profviewer.frozen import frozen
from profviewer.model.builder import Interner
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Ints

GROUPINGS = {
    "library": "Library",
    "owner": "Whose code",
    "resource": "Resource",
    "file": "Source file",
    "category": "Category",
    "crate": "Rust crate",
}
UNGROUPED = "(none)"


@frozen(eq=False)
class _Grouping:
    names: list[str]
    group: Ints  # of each frame, category or function
    column: str  # which of those: a column of StackRows

    def of_rows(self, view: View) -> Ints:
        return self.group.take(getattr(view.rows, self.column))


def group_weights(view: View, by: str) -> tuple[list[str], Weights]:
    """Return the groups' names, and weights whose labels are places in that list."""
    grouping = _grouping(view, by)
    return grouping.names, view.row_weights(("group", by), lambda: grouping.of_rows(view))


def group_functions(view: View, by: str, group: int) -> Weights:
    """Return the weights of the functions in a group, counting only their frames in it."""
    grouping = _grouping(view, by)
    if grouping.column == "func":
        return view.functions.take(grouping.group[view.functions.label] == group)
    return view.row_weights(
        ("group", by, group),
        lambda: np.where(grouping.of_rows(view) == group, view.rows.func, NONE),
    )


def _grouping(view: View, by: str) -> _Grouping:
    return view.engine.cached(("grouping", by), lambda: _make_grouping(view, by))


def _make_grouping(view: View, by: str) -> _Grouping:
    profile = view.profile
    names: Interner[str] = Interner()

    def numbered(texts: list[str]) -> Ints:
        """Number the texts; the extra last one is what NONE indexes."""
        return names.number_all([*texts, UNGROUPED])

    def by_resource(of: Profile) -> Ints:
        return numbered(of.texts(of.resources.name))[of.funcs.resource]

    column = "func"
    if by == "library":
        libs = [lib.name or UNGROUPED for lib in profile.libs]
        group, column = numbered(libs)[profile.frames.lib], "frame"
    elif by == "category":
        group, column = numbered([category.name for category in profile.categories]), "category"
    elif by == "owner":
        owned = ownership(profile)
        group = numbered([owner.name for owner in owned.owners])[owned.of_func]
    elif by == "file":
        paths = profile.texts(profile.sources.path)
        group = numbered(paths)[profile.funcs.source]
    else:
        group = by_resource(profile)
        if by == "crate":
            # Both profiles number the recorded functions alike, so the view's stacks will do.
            recorded = slice(first_collapsed_func(profile))
            group[recorded] = by_resource(view.base_engine.by_crate.profile)[recorded]
    return _Grouping(list(names), group, column)
