"""What the panes of call trees have in common, for a profile and for a comparison."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from profviewer.analysis.tree.call_tree import Tree
from profviewer.gui.panes.base import Pane
from profviewer.gui.panes.node_menu import NodeMenu
from profviewer.gui.panes.tree.content import BY_TOTAL
from profviewer.gui.panes.tree.outline import Outline, OutlineState
from profviewer.gui.panes.tree.view import TreeView
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.controls import column, splitter
from profviewer.system.progress import Progress

T = TypeVar("T")


class OutlinePane(Pane):
    """Trees of the same nodes side by side, which follow the controller's selection.

    `refresh` makes an Outline for each through `lay_out`, and passes them to `show_outlines`.
    Until then, the first tree may show a preview, whose nodes are numbered differently.
    """

    queued = False
    tree_names: Sequence[str] = ("Call tree",)
    first_order = BY_TOTAL

    def __init__(self, controller: Controller, parent: QWidget | None = None) -> None:
        super().__init__(controller, parent)
        self.trees = [TreeView(name) for name in self.tree_names]
        self.menus = [self.make_menu(tree) for tree in self.trees]
        self.shown_tree: Tree | None = None  # never a preview's
        self.edits = 0  # how often the user has opened, closed or sorted
        beside = splitter(Qt.Orientation.Horizontal, *self.trees, folds=True)
        for tree, menu in zip(self.trees, self.menus, strict=True):
            tree.selected.connect(self.choose)
            tree.activated.connect(lambda _: controller.code_requested.emit())
            tree.menu_requested.connect(menu.popup)
            tree.state_changed.connect(self._count_edit)
        beside.setSizes([1000] * len(self.trees))
        column(self.content, beside)
        self.setFocusProxy(self.trees[0])
        controller.selection_changed.connect(self._follow_selection)

    def make_menu(self, tree: TreeView) -> NodeMenu:
        return NodeMenu(self.controller, tree.rows)

    def selected_node(self, tree: Tree) -> int | None:
        """The selection in a tree; None while the controller has moved on to other nodes."""
        view = self.controller.view
        return self.controller.node if view and view.tree.nodes is tree.nodes else None

    def node_to_mark(self) -> int | None:
        """The selection in the shown tree; None to leave its current row as it is."""
        return None if self.shown_tree is None else self.selected_node(self.shown_tree)

    def choose(self, node: int) -> None:
        """Pass on a node that the user has selected."""
        if self.node_to_mark() is not None:
            self.controller.select_node(node)

    def outline_state(self) -> OutlineState:
        """Return a copy of what is open and how it is sorted. Of a preview, only the sorting."""
        if self.shown_tree is None:
            return OutlineState(order=self.trees[0].rows.order or self.first_order)
        assert self.trees[0].outline is not None
        return self.trees[0].outline.state.copy()

    def lay_out(self, work: Callable[[Progress], T], done: Callable[[T], None]) -> None:
        """Like `compute`, but start again rather than undo what the user opens meanwhile."""
        edits = self.edits
        self.compute(work, lambda made: done(made) if edits == self.edits else self.invalidate())

    def show_outlines(
        self, outlines: Sequence[Outline], node: int, explain_if_empty: Callable[[], bool]
    ) -> None:
        self.shown_tree = outlines[0].content.tree
        had_focus = self.isAncestorOf(self.window().focusWidget() or self.window())
        was_empty, is_empty = not self.content.isVisible(), explain_if_empty()
        for tree, outline in zip(self.trees, outlines, strict=True):
            tree.set_outline(outline, node)
        if had_focus and was_empty and not is_empty:
            self.setFocus()
        self._follow_selection()

    def _follow_selection(self) -> None:
        if (node := self.node_to_mark()) is not None and node != self.trees[0].node:
            self.trees[0].select(node)

    def _count_edit(self) -> None:
        self.edits += 1
