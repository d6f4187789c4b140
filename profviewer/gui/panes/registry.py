"""The panes that a page offers as its views. Imports no Qt, so the command line can list them.

A new pane is a subclass of `Pane`, or of `ComparePane`, and a line here. That gives it a tab, a
key, a menu item and a name for `screenshot --view`.
"""

from __future__ import annotations

import pkgutil
from collections.abc import Callable
from typing import Any

from profviewer.analysis.markers.kinds import has_network
from profviewer.frozen import frozen
from profviewer.model.profile import Profile


@frozen()
class PaneKind:
    """How a page names and makes one of its views."""

    name: str  # stored with saved views, so it never changes
    title: str
    source: str  # "module:Class" under profviewer.gui, imported when the pane is first shown
    of_markers: bool = False  # it shows no samples, so the filters, sidebar and code are hidden
    offered: Callable[[Profile], bool] | None = None  # by default, for every profile

    def load(self) -> Any:
        """Return the pane's class. Call it on the GUI thread."""
        return pkgutil.resolve_name(f"profviewer.gui.{self.source}")


PROFILE_PANES = (
    PaneKind("tree", "Call tree", "panes.tree.pane:TreePane"),
    PaneKind("functions", "Functions", "panes.functions.pane:FunctionsPane"),
    PaneKind("flame", "Flame graph", "panes.charts.flame_pane:FlamePane"),
    PaneKind(
        "chart",
        "Stack chart",
        "panes.charts.stack_pane:StackChartPane",
        offered=lambda profile: not profile.is_call_graph,
    ),
    PaneKind("markers", "Markers", "panes.markers.pane:MarkersPane", of_markers=True),
    PaneKind(
        "network",
        "Network",
        "panes.markers.network_pane:NetworkPane",
        of_markers=True,
        offered=has_network,
    ),
)
COMPARISON_PANES = (
    PaneKind("changes", "Changes", "compare.trees:ChangesPane"),
    PaneKind("tree", "Side by side", "compare.trees:SideBySidePane"),
    PaneKind("difference", "Difference", "compare.trees:DifferencePane"),
    PaneKind("flame", "Flame", "compare.flame:DifferenceFlamePane"),
    PaneKind("why", "Why", "compare.why:WhyPane"),
)

# The names that `screenshot --view` takes -> the pane that each shows.
PROFILE_VIEWS = {kind.name: kind.name for kind in PROFILE_PANES} | {"inverted": "tree"}
COMPARISON_VIEWS = {kind.name: kind.name for kind in COMPARISON_PANES}
COMPARISON_VIEWS |= {"functions": "changes", "inverted": "difference"}
