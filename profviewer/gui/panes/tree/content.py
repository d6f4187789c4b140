"""What a tree view shows: any tree, and any number columns beside its names."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from profviewer.analysis.tree.call_tree import Tree
from profviewer.analysis.tree.nodes import INLINED, PARTLY_INLINED
from profviewer.analysis.view import View
from profviewer.gui.widgets.labels import tooltip
from profviewer.model.profile import Profile
from profviewer.model.table import Bools, Floats, Ints
from profviewer.text import format_percent, format_weight, plain_number

if TYPE_CHECKING:
    from PySide6.QtGui import QColor


@dataclass(frozen=True)
class Column:
    header: str
    values: Callable[[Ints], Floats]  # of many nodes at once; may run on a worker
    text: Callable[[int, float], str]  # of a node and its value
    widest: str = "000,000"  # sizes the column
    color: Callable[[int, float], QColor | None] | None = None
    bar: float = 0  # the value that fills the cell with a bar; 0 for no bar
    order: Callable[[Ints], Floats] | None = None  # what to sort by, if not `values`


@dataclass(frozen=True)
class TreeContent:
    tree: Tree
    profile: Profile  # whose functions and categories the nodes name
    columns: Sequence[Column]
    describe: Callable[[int], Sequence[str]] | None = None  # a node's numbers, for its tooltip
    matches: Bools | None = None  # the functions to highlight
    remark: Callable[[int], tuple[str, bool]] | None = None  # follows the name; whether to dim it

    def name(self, node: int) -> str:
        return self.profile.func_name(self.tree.nodes.func.item(node))

    def tooltip(self, node: int) -> str:
        nodes, profile = self.tree.nodes, self.profile
        func = nodes.func.item(node)
        inlined = {INLINED: "Inlined into its caller", PARTLY_INLINED: "Inlined in some calls"}
        return tooltip(
            self.name(node),
            *(self.describe(node) if self.describe else ()),
            f"Category: {profile.categories[nodes.category.item(node)].name}",
            inlined.get(nodes.inlined.item(node), ""),
            *(f"{label}: {text}" for label, text in whereabouts(profile, func)),
        )


def content_of(view: View, tree: Tree | None = None) -> TreeContent:
    """Return the usual columns for a view: total, its share, and self."""
    tree, unit, whole = tree or view.tree, view.unit, view.denominator

    def weight(_: int, value: float) -> str:
        return format_weight(value, unit)

    def describe(node: int) -> list[str]:
        nodes = np.array([node])
        return [
            f"{label}: {plain_number(value):,} of {plain_number(whole):,} {unit}"
            + (f" ({format_percent(value, whole)})" if value else "")
            for label, value in (("Total", tree.totals(nodes)[0]), ("Self", tree.selfs(nodes)[0]))
        ]

    widest = format_weight(-whole, unit)
    columns = (
        Column(f"Total ({unit})", tree.totals, weight, widest),
        Column("%", tree.totals, lambda _, v: format_percent(v, whole), "100.0%", bar=whole),
        Column(f"Self ({unit})", tree.selfs, weight, widest),
    )
    terms = view.search_matches
    matches = functools.reduce(np.logical_or, terms) if terms else None
    return TreeContent(tree, view.profile, columns, describe, matches)


def whereabouts(profile: Profile, func: int) -> list[tuple[str, str]]:
    """Return what is known of a function's host, resource, file, line and column."""
    funcs = profile.funcs
    resource, line, column = (c.item(func) for c in (funcs.resource, funcs.line, funcs.column))
    file, name = profile.func_file(func), profile.func_resource(func)
    facts = {
        "Host": resource >= 0 and profile.text(profile.resources.host.item(resource)),
        "Resource": name != file and name,
        "File": file,
        "Line": line >= 0 and str(line),
        "Column": line >= 0 and column >= 0 and str(column),
    }
    return [(label, text) for label, text in facts.items() if text]


def origin(profile: Profile, func: int) -> str:
    """Return what follows a function's name: its library, or its script's host and position."""
    if not profile.funcs.is_js.item(func) or not profile.func_file(func):
        resource = profile.func_resource(func) or ""
        return "" if resource == profile.func_name(func) else resource
    facts = dict(whereabouts(profile, func))
    file = facts["File"].partition("?")[0].replace("\\", "/").rstrip("/").rpartition("/")[2]
    position = ":".join(filter(None, (file, facts.get("Line"), facts.get("Column"))))
    return f"{position}  {facts.get('Host', '')}".rstrip()
