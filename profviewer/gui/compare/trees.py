"""The list of changes, the two call trees side by side, and the tree of differences."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from profviewer.analysis.selection import follow_path, selection_of
from profviewer.analysis.tree.call_tree import Tree
from profviewer.analysis.tree.nodes import ROOT
from profviewer.analysis.view import View
from profviewer.diff.difference import Difference
from profviewer.diff.trees import TreePair
from profviewer.gui.compare.columns import BY_CHANGE, BY_VERDICT, TreeColumns
from profviewer.gui.compare.controller import CompareController
from profviewer.gui.compare.pane import ComparePane
from profviewer.gui.panes.node_menu import NodeMenu
from profviewer.gui.panes.tree.content import BY_TOTAL, TreeContent
from profviewer.gui.panes.tree.expansion import OpenPaths
from profviewer.gui.panes.tree.outline import Outline, Unfolding
from profviewer.gui.panes.tree.view import TreeView
from profviewer.gui.widgets.controls import column
from profviewer.model.table import NONE
from profviewer.system.progress import Progress


@dataclass(frozen=True)
class _Shown:
    difference: Difference
    tree: Tree
    outlines: Sequence[Outline]
    node: int


class _TreesPane(ComparePane):
    queued = False
    first_order = BY_TOTAL

    def __init__(self, compare: CompareController, *names: str) -> None:
        super().__init__(compare)
        self.trees = [TreeView() for _ in names]
        self._shown: _Shown | None = None
        self._edits = 0
        splitter = QSplitter(Qt.Orientation.Horizontal)
        splitter.setHandleWidth(1)
        for tree, name in zip(self.trees, names, strict=True):
            splitter.addWidget(tree)
            tree.rows.setAccessibleName(name)
            tree.selected.connect(self.choose)
            tree.activated.connect(lambda _: self.controller.code_requested.emit())
            tree.menu_requested.connect(self.make_menu(tree).popup)
            tree.unfolded.connect(self._count_edit)
        splitter.setSizes([1000] * len(names))
        column(self.content, splitter)
        self.setFocusProxy(self.trees[0])
        self.controller.selection_changed.connect(self._follow_selection)

    def contents(self, difference: Difference) -> Sequence[TreeContent]:
        """One for each tree, all on the same nodes. Runs on a worker."""
        raise NotImplementedError

    def make_menu(self, tree: TreeView) -> NodeMenu:
        return NodeMenu(self.controller, tree.rows)

    def node_in(self, difference: Difference, tree: Tree) -> int | None:
        return self.selected_node(tree)

    def choose(self, node: int) -> None:
        if self._shown and self.selected_node(self._shown.tree) is not None:
            self.controller.select_node(node)

    def refresh(self, view: View) -> None:
        difference, old, edits = self.compare.difference, self._shown, self._edits
        state = self._unfolding()

        def work(_: Progress) -> _Shown:
            contents = self.contents(difference)
            tree, unfolding = contents[0].tree, state
            if old is not None and old.tree.nodes is not tree.nodes:
                opened: set[int] = set()
                if old.tree.inverted == tree.inverted:
                    paths = OpenPaths.of(old.tree, old.difference.view.funcs, state.open)
                    opened = paths.nodes_in(tree, difference.view.funcs)
                unfolding = Unfolding(opened, order=state.order)
            found = self.node_in(difference, tree)
            node = ROOT if found is None else found
            outlines = [Outline(content, unfolding.copy(), node) for content in contents]
            return _Shown(difference, tree, outlines, node)

        self.compute(work, lambda shown: self._show(shown, edits))

    def _unfolding(self) -> Unfolding:
        """What is open and how it is sorted. Of a preview, only the sorting holds."""
        if self.trees[0].outline is None:
            return Unfolding(order=self.first_order)
        state = self.trees[0].unfolding_for()
        return state if self._shown else Unfolding(order=state.order)

    def _show(self, shown: _Shown, edits: int) -> None:
        if edits != self._edits:
            # The user opened or closed something meanwhile, which this layout would undo.
            self.invalidate()
            return
        self._shown = shown
        had_focus = self.isAncestorOf(self.window().focusWidget() or self.window())
        was_blank = not self.content.isVisible()
        is_blank = self.explain_if_blank(shown.difference)
        for tree, outline in zip(self.trees, shown.outlines, strict=True):
            tree.set_outline(outline, shown.node)
        if had_focus and was_blank and not is_blank:
            self.setFocus()
        self._follow_selection()

    def _follow_selection(self) -> None:
        if self._shown is not None:
            node = self.node_in(self._shown.difference, self._shown.tree)
            if node is not None and node != self.trees[0].node:
                self.trees[0].select(node)

    def _count_edit(self) -> None:
        self._edits += 1


class ChangesPane(_TreesPane):
    """Functions by verdict. Opening one shows which callers its change came through."""

    first_order = BY_VERDICT

    def __init__(self, compare: CompareController) -> None:
        super().__init__(compare, "Changes")
        self._leaves: _Shown | None = None

    def preview(self) -> None:
        """List the functions, though their callers cannot be opened yet."""
        difference, old, state = self.compare.difference, self._leaves, self._unfolding()
        if old is not None and old.difference is difference:
            self.trees[0].select(self.node_in(difference, old.tree))
            return

        def work(_: Progress) -> _Shown | None:
            if (leaves := difference.of_leaves()) is None or not leaves.view.denominator:
                return None
            (content,) = self.contents(leaves)
            node = self.node_in(leaves, content.tree)
            return _Shown(difference, content.tree, [Outline(content, state, node)], node)

        self.compute(work, self._show_preview)

    def _show_preview(self, shown: _Shown | None) -> None:
        if shown is not None and self._shown is None:
            self._leaves = shown
            self.trees[0].set_outline(shown.outlines[0], shown.node)

    def contents(self, difference: Difference) -> Sequence[TreeContent]:
        return [TreeColumns(TreePair(difference, inverted=True)).changes()]

    def make_menu(self, tree: TreeView) -> NodeMenu:
        def func() -> int | None:
            return None if self.compare.func == NONE else self.compare.func

        return NodeMenu(self.controller, tree.rows, func=func)

    def node_in(self, difference: Difference, tree: Tree) -> int:
        selection, view = self.controller.selection, difference.view
        if selection is None:
            return ROOT
        if selection.inverted and len(selection.path) > 1:
            return follow_path(view, tree, selection.path)
        roots = tree.children()
        found = roots[np.isin(tree.nodes.func[roots], view.funcs.find(selection.func))]
        return found.item(0) if len(found) else ROOT

    def choose(self, node: int) -> None:
        if self._shown is not None:
            self.controller.select(
                selection_of(self._shown.difference.view, self._shown.tree, node)
            )
        elif self._leaves is not None:
            self.compare.select_func(self._leaves.tree.nodes.func.item(node))


class SideBySidePane(_TreesPane):
    def __init__(self, compare: CompareController) -> None:
        super().__init__(compare, "Base call tree", "New call tree")
        self.trees[0].link(self.trees[1])

    def contents(self, difference: Difference) -> Sequence[TreeContent]:
        columns = TreeColumns(TreePair(difference, difference.view.query.invert))
        return [columns.side(0), columns.side(1)]


class DifferencePane(_TreesPane):
    first_order = BY_CHANGE

    def __init__(self, compare: CompareController) -> None:
        super().__init__(compare, "Difference tree")

    def contents(self, difference: Difference) -> Sequence[TreeContent]:
        return [TreeColumns(TreePair(difference, difference.view.query.invert)).differences()]
