"""The call tree of a controller's view."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtWidgets import QVBoxLayout, QWidget

from profviewer.analysis.engine import structure_of
from profviewer.analysis.query import FuncKey
from profviewer.analysis.selection import translate
from profviewer.analysis.tree.call_tree import InvertedTree, Tree
from profviewer.analysis.tree.nodes import ROOT
from profviewer.analysis.view import View
from profviewer.gui.panes.base import Pane
from profviewer.gui.panes.node_menu import NodeMenu
from profviewer.gui.panes.tree.content import TreeContent, content_of
from profviewer.gui.panes.tree.expansion import OpenPaths
from profviewer.gui.panes.tree.outline import Outline, Unfolding
from profviewer.gui.panes.tree.preview import preview
from profviewer.gui.panes.tree.view import TreeView
from profviewer.gui.settings.store import settings
from profviewer.gui.state.controller import Controller
from profviewer.system.progress import Progress

_SHAPES_REMEMBERED = 32
_MATCHES_WEIGHED = 100_000
_WIDTHS = "tree.widths"


@dataclass(frozen=True)
class _Layout:
    view: View
    outline: Outline
    node: int
    left_behind: dict[Hashable, OpenPaths]
    match: int  # the heaviest match of a new search
    opened_by_search: set[int]


class TreePane(Pane):
    queued = False

    def __init__(self, controller: Controller, parent: QWidget | None = None) -> None:
        super().__init__(controller, parent)
        self.tree = TreeView(self.content)
        self.menu = NodeMenu(controller, self.tree.rows)
        self._shown: View | None = None
        self._edits = 0
        self._opened_by_search: set[int] = set()  # closed again when the search changes
        # What was open in each shape of tree, for when undo or inverting returns to it.
        self._remembered: dict[Hashable, OpenPaths] = {}
        layout = QVBoxLayout(self.content)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.tree)
        self.setFocusProxy(self.tree)
        self.tree.selected.connect(self._select)
        self.tree.activated.connect(self._open_code)
        self.tree.menu_requested.connect(self.menu.popup)
        self.tree.unfolded.connect(self._count_edit)
        stored: dict[str, object] = settings().get(_WIDTHS, {})
        self.tree.rows.widths = {k: v for k, v in stored.items() if type(v) is int and 0 < v < 2000}
        self.tree.rows.widths_changed.connect(
            lambda: settings().set(_WIDTHS, self.tree.rows.widths)
        )
        controller.selection_changed.connect(self._follow_selection)
        if controller.view is None:
            first = controller.session.view(controller.query)
            self.compute(lambda _: preview(first), self._show_preview)

    def refresh(self, view: View) -> None:
        old, state, edits = self._shown, self.tree.unfolding_for(), self._edits
        if old is None:
            state = Unfolding(order=state.order)  # not the preview's
        node, remembered = self.controller.node, self._remembered.get(_shape(view))
        searched = old is None or _search(old) != _search(view)
        if searched:
            state.open -= self._opened_by_search

        def work(_: Progress) -> _Layout:
            unfolding, left_behind = state, {}
            if old is not None and old.tree.nodes is not view.tree.nodes:
                left_behind[_shape(old)] = paths = OpenPaths.of(old.tree, old.funcs, state.open)
                opened = _carry(paths, old, view)
                if remembered is not None:
                    opened |= remembered.nodes_in(view.tree, view.funcs)
                unfolding = Unfolding(opened, order=state.order)
            if old is None and node != ROOT:
                unfolding.open.add(node)
            content, before = content_of(view), set(unfolding.open)
            match = _heaviest_match(content) if searched else ROOT
            outline = Outline(content, unfolding, node, match)
            by_search = unfolding.open - before if searched and view.query.search else set()
            return _Layout(view, outline, node, left_behind, match, by_search)

        self.compute(work, lambda layout: self._show(layout, edits))

    def _show_preview(self, outline: Outline | None) -> None:
        if outline is not None and self.controller.view is None:
            self.tree.set_outline(outline, ROOT)

    def _show(self, layout: _Layout, edits: int) -> None:
        if edits != self._edits:
            # The user opened or closed something meanwhile, which this layout would undo.
            self.invalidate()
            return
        old, self._shown = self._shown, layout.view
        if old is None or layout.left_behind or _search(old) != _search(layout.view):
            self._opened_by_search = layout.opened_by_search
        self._remembered.update(layout.left_behind)
        while len(self._remembered) > _SHAPES_REMEMBERED:
            del self._remembered[next(iter(self._remembered))]
        had_focus = self.isAncestorOf(self.window().focusWidget() or self.window())
        empty = self.explain_if_empty(layout.view)
        self.tree.set_outline(layout.outline, layout.node)
        self.tree.scroll_to(layout.match)
        if had_focus and not empty:
            self.tree.setFocus()
        self._follow_selection()

    def _follow_selection(self) -> None:
        if self._shown is self.controller.view and self.tree.node != self.controller.node:
            self.tree.select(self.controller.node)

    def _select(self, node: int) -> None:
        view = self.controller.view
        if view is not None and self._shown and self._shown.tree.nodes is view.tree.nodes:
            self.controller.select_node(node)

    def _open_code(self, _: int) -> None:
        self.controller.code_requested.emit()

    def _count_edit(self) -> None:
        self._edits += 1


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


def _carry(paths: OpenPaths, old: View, new: View) -> set[int]:
    if old.query.invert != new.query.invert:
        return set()

    def rename(key: FuncKey) -> Sequence[FuncKey]:
        chain = translate(old.engine, new.engine, key)
        return chain[::-1] if new.query.invert else chain

    if old.base_engine is new.base_engine:
        return paths.nodes_in(new.tree, new.funcs)
    return paths.nodes_in(new.tree, new.funcs, rename)
