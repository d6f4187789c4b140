"""What a tree view shows: any tree, and any number columns beside its names."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import field

import numpy as np

from profviewer.analysis.beside.figures import Figure, weigh_figures
from profviewer.analysis.beside.same_paths import SamePaths
from profviewer.analysis.owners.coloring import AUTOMATIC, coloring
from profviewer.analysis.owners.ownership import ownership
from profviewer.analysis.short_names import short_names
from profviewer.analysis.tree.call_tree import Tree
from profviewer.analysis.tree.nodes import INLINED, PARTLY_INLINED
from profviewer.analysis.tree.start_up import Chains, start_up_chains
from profviewer.analysis.view import View
from profviewer.frozen import frozen
from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.table.columns import Cell, SortOrder, TableColumn, by_text
from profviewer.gui.widgets.table.figures import figure_column
from profviewer.gui.widgets.table.numbers import share_column, weight_column
from profviewer.model.profile import Profile
from profviewer.model.table import Bools
from profviewer.text import format_percent, plain_number, printable

BY_TOTAL = SortOrder("total", descending=True)
LONGEST_NAME = 400


@frozen()
class TreeContent:
    """A tree of call nodes, and the columns before its names. Their items are the nodes."""

    tree: Tree
    profile: Profile  # whose functions and categories the nodes name
    columns: Sequence[TableColumn]
    describe: Callable[[int], Sequence[str]] | None = None  # a node's numbers, for its tooltip
    matches: Bools | None = None  # the functions to highlight
    remark: Callable[[int], tuple[str, bool]] | None = None  # follows the name; whether to dim it
    color_by: str = AUTOMATIC
    chains: Chains = field(default_factory=dict)  # each may fold into a row

    def color(self, node: int) -> str:
        nodes, colors = self.tree.nodes, coloring(self.profile, self.color_by)
        return colors.entry(nodes.func.item(node), nodes.category.item(node)).color

    def shown_name(self, node: int) -> str:
        return shown_function(self.profile, self.tree.nodes.func.item(node))

    roots: Bools | None = None  # the functions to list at the top level, if not all

    def name(self, node: int) -> str:
        return self.profile.func_name(self.tree.nodes.func.item(node))

    def name_column(self) -> TableColumn:
        ranks = by_text(self.profile.func_name)
        return TableColumn(
            "Function",
            lambda node: Cell(printable(self.name(node))),
            10,
            key="name",
            sort_values=lambda nodes: ranks(self.tree.nodes.func[nodes]),
        )

    def tooltip(self, node: int) -> str:
        nodes, profile = self.tree.nodes, self.profile
        func = nodes.func.item(node)
        inlined = {INLINED: "Inlined into its caller", PARTLY_INLINED: "Inlined in some calls"}
        return tooltip(
            self.name(node),
            *(self.describe(node) if self.describe else ()),
            f"Whose: {ownership(profile).owner(func).name}",
            f"Category: {profile.categories[nodes.category.item(node)].name}",
            inlined.get(nodes.inlined.item(node), ""),
            *(f"{label}: {text}" for label, text in whereabouts(profile, func)),
        )


def content_of(view: View, tree: Tree | None = None, figures: Sequence[Figure] = ()) -> TreeContent:
    """Return the usual columns for a view: total, its share, and self; then the figures."""
    tree, metric, whole = tree or view.tree, view.metric, view.denominator

    def describe(node: int) -> list[str]:
        nodes = np.array([node])
        return [
            f"{label}: {plain_number(value):,} of {plain_number(whole):,} {metric.label}"
            + (f" ({format_percent(value, whole)})" if value else "")
            for label, value in (("Total", tree.totals(nodes)[0]), ("Self", tree.selfs(nodes)[0]))
        ]

    beside = weigh_figures(figures, lambda other: SamePaths(tree, other.tree).weigh)
    columns = (
        weight_column(BY_TOTAL.key, "Total", tree.totals, metric, whole),
        share_column("total share", tree.totals, whole),
        weight_column("self", "Self", tree.selfs, metric, whole),
        *map(figure_column, beside),
    )
    return TreeContent(
        tree,
        view.profile,
        columns,
        describe,
        matched_funcs(view),
        color_by=view.query.colors,
        chains=start_up_chains(tree, ownership(view.profile).is_mine),
    )


def shown_function(profile: Profile, func: int) -> str:
    return printable(short_names(profile)(profile.func_name(func))[:LONGEST_NAME])


def matched_funcs(view: View) -> Bools | None:
    """Mark the functions that match any term of the search; None if there is no search."""
    return functools.reduce(np.logical_or, view.search_matches) if view.search_matches else None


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
