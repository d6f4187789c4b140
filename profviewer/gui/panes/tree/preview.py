"""The top of a big profile's tree, shown while all of its call nodes are being built."""

from __future__ import annotations

from profviewer.analysis.tree.nodes import ROOT
from profviewer.analysis.view import View
from profviewer.gui.panes.tree.content import content_of
from profviewer.gui.panes.tree.outline import Outline, OutlineState

MANY_STACKS = 500_000  # fewer make their whole tree in about a tenth of a second
_LEVELS = 12


def preview(view: View) -> Outline | None:
    """Lay out the first levels, open along the heaviest path; None if that would save no time."""
    tree = view.top_tree(_LEVELS) if len(view.profile.stacks) >= MANY_STACKS else None
    if tree is None or not view.denominator:
        return None
    node = ROOT
    while len(children := tree.children(node)):
        node = children.item(0)
    return Outline(content_of(view, tree), OutlineState(), node)
