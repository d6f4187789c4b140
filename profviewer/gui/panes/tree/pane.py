"""The call tree of a controller's view."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QWidget

from profviewer.analysis.beside.figures import figures_of
from profviewer.analysis.engine import structure_of
from profviewer.analysis.query import FuncKey
from profviewer.analysis.selection import translate
from profviewer.analysis.tree.call_tree import InvertedTree, Tree
from profviewer.analysis.tree.nodes import ROOT
from profviewer.analysis.view import View
from profviewer.frozen import frozen
from profviewer.gui.panes.figure_choice import figure_choice, offer_figures
from profviewer.gui.panes.tree.base import OutlinePane
from profviewer.gui.panes.tree.content import TreeContent, content_of
from profviewer.gui.panes.tree.expansion import OpenPaths
from profviewer.gui.panes.tree.outline import Outline, OutlineState
from profviewer.gui.panes.tree.preview import preview
from profviewer.gui.settings.store import settings
from profviewer.gui.state.controller import Controller
from profviewer.system.progress import Progress

if TYPE_CHECKING:
    from profviewer.report.export import Rows

_SHAPES_REMEMBERED = 32
_MATCHES_WEIGHED = 100_000
_WIDTHS = "tree.widths"


@frozen()
class _Layout:
    view: View
    outline: Outline
    node: int
    left_behind: dict[Hashable, OpenPaths]  # what was open in the tree that this one replaces
    match: int  # the heaviest match of a new search
    opened_by_search: set[int]


class TreePane(OutlinePane):
    """One tree, which keeps its open nodes when a transform or new symbols renumber them."""

    def __init__(self, controller: Controller, parent: QWidget | None = None) -> None:
        super().__init__(controller, parent)
        self.tree, self.menu = self.trees[0], self.menus[0]
        self._shown: View | None = None
        self._opened_by_search: set[int] = set()  # closed again when the search changes
        # What was open in each shape of tree, for when undo or inverting returns to it.
        self._remembered: dict[Hashable, OpenPaths] = {}
        stored: dict[str, object] = settings().get(_WIDTHS, {})
        self.tree.rows.widths = {k: v for k, v in stored.items() if type(v) is int and 0 < v < 2000}
        self.tree.rows.widths_changed.connect(
            lambda: settings().set(_WIDTHS, self.tree.rows.widths)
        )
        offer_figures(controller, "tree", self.tree.rows)
        controller.columns_changed.connect(self.invalidate)
        if controller.view is None:
            first = controller.session.view(controller.query)
            self.compute(lambda _: preview(first), self._show_preview)

    def refresh(self, view: View) -> None:
        old, state = self._shown, self.outline_state()
        is_untouched = not (self.edits or self.controller.user_selected)
        if old is not None and old.base_engine is not view.base_engine and is_untouched:
            # What opens must not depend on whether a tree was shown before the symbols came.
            old, state = None, OutlineState(order=state.order)
        node, remembered = self.controller.node, self._remembered.get(_shape(view))
        choice = figure_choice("tree")
        searched = old is None or _search(old) != _search(view)
        if searched:
            state.open -= self._opened_by_search

        def work(_: Progress) -> _Layout:
            new_state, left_behind = state, {}
            if old is not None and old.tree.nodes is not view.tree.nodes:
                left_behind[_shape(old)] = paths = OpenPaths.of(old.tree, old.funcs, state.open)
                opened = _reopened(paths, old, view)
                if remembered is not None:
                    opened |= remembered.nodes_in(view.tree, view.funcs)
                new_state = OutlineState(opened, order=state.order)
            if old is None and node != ROOT:
                new_state.open.add(node)
            content = content_of(view, figures=choice.among(figures_of(view)))
            before = set(new_state.open)
            match = _heaviest_match(content) if searched else ROOT
            outline = Outline(content, new_state, node, match)
            by_search = new_state.open - before if searched and view.query.search else set()
            return _Layout(view, outline, node, left_behind, match, by_search)

        self.lay_out(work, self._show)

    def export_rows(self) -> Rows:
        from profviewer.report.export import tree_rows

        view, figures = self.controller.view, figure_choice("tree").among(self.controller.figures)
        return tree_rows(view, figures=figures) if view else ()

    def _show_preview(self, outline: Outline | None) -> None:
        if outline is not None and self.controller.view is None:
            self.tree.set_outline(outline, ROOT)

    def _show(self, layout: _Layout) -> None:
        old, self._shown = self._shown, layout.view
        if old is None or layout.left_behind or _search(old) != _search(layout.view):
            self._opened_by_search = layout.opened_by_search
        self._remembered.update(layout.left_behind)
        while len(self._remembered) > _SHAPES_REMEMBERED:
            del self._remembered[next(iter(self._remembered))]
        self.show_outlines(
            [layout.outline], layout.node, lambda: self.explain_if_empty(layout.view)
        )
        self.tree.scroll_to(layout.match)


def _shape(view: View) -> Hashable:
    return structure_of(view.query), view.query.invert


def _search(view: View) -> Hashable:
    return view.query.search, view.query.regex


def _heaviest_match(content: TreeContent) -> int:
    tree = content.tree
    if content.matches is None:
        return ROOT
    # Nodes are numbered from the top, where the heavy ones are.
    found = np.flatnonzero(content.matches[tree.nodes.func[: _searchable(tree)]])[:_MATCHES_WEIGHED]
    weights = tree.magnitudes(found)
    return found.item(weights.argmax()) if weights.any() else ROOT


def _searchable(tree: Tree) -> int:
    # An inverted tree has made only the nodes that someone has opened.
    return tree.nodes.root_count if isinstance(tree, InvertedTree) else len(tree.nodes)


def _reopened(paths: OpenPaths, old: View, new: View) -> set[int]:
    """Return the nodes of the new view's tree that are on the paths open in the old one."""
    if old.query.invert != new.query.invert:
        return set()

    def rename(key: FuncKey) -> Sequence[FuncKey]:
        chain = translate(old.engine, new.engine, key)
        return chain[::-1] if new.query.invert else chain

    if old.base_engine is new.base_engine:
        return paths.nodes_in(new.tree, new.funcs)
    return paths.nodes_in(new.tree, new.funcs, rename)
