"""How a call node looks in a chart: its colour, label and tooltip."""

from __future__ import annotations

import numpy as np

from profviewer.analysis.owners.coloring import AUTOMATIC, coloring
from profviewer.analysis.owners.ownership import ownership
from profviewer.analysis.short_names import short_names
from profviewer.analysis.tree.call_tree import Tree
from profviewer.analysis.tree.nodes import INLINED, PARTLY_INLINED
from profviewer.gui.panes.charts.colors import category_colors, faded, match_color
from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.theme import theme
from profviewer.model.profile import Profile
from profviewer.model.table import Bools, Ints
from profviewer.text import printable

_INLINING = {INLINED: "inlined", PARTLY_INLINED: "partly inlined"}
_LONGEST_LABEL = 400


class NodeStyle:
    """The colours, labels and tooltips of one tree's nodes."""

    def __init__(
        self, tree: Tree, profile: Profile, matches: Bools | None = None, colors: str = AUTOMATIC
    ) -> None:
        """`matches` marks the functions that a search has found."""
        self._tree, self._profile, self._matches = tree, profile, matches
        self._colors = colors
        self._labels: dict[int, str] = {}

    def colors(self, nodes: Ints) -> Ints:
        table, colors = self._tree.nodes, coloring(self._profile, self._colors)
        func = table.func[nodes]
        return category_colors(
            colors.entries, colors.of(func, table.category[nodes]), func, theme()
        )

    def highlighted(self, nodes: Ints, colors: Ints) -> Ints:
        if self._matches is None:
            return colors
        found = self._matches[self._tree.nodes.func[nodes]]
        return np.where(found, match_color(theme()), faded(colors, theme()))

    def label(self, node: int) -> str:
        func = self._tree.nodes.func.item(node)
        if func not in self._labels:
            name = short_names(self._profile)(self._profile.func_name(func))
            self._labels[func] = printable(name[:_LONGEST_LABEL])
        return self._labels[func]

    def tooltip(self, node: int, *figures: str) -> str:
        nodes, profile = self._tree.nodes, self._profile
        func = nodes.func.item(node)
        file, line = profile.func_file(func), profile.funcs.line.item(func)
        resource = profile.func_resource(func)
        facts = (
            ownership(profile).owner(func).name,
            profile.categories[nodes.category.item(node)].name,
            resource if resource != file else None,
            _INLINING.get(nodes.inlined.item(node)),
        )
        place = f"{file}:{line}" if file and line >= 0 else file or ""
        return tooltip(profile.func_name(func), *figures, " · ".join(filter(None, facts)), place)
