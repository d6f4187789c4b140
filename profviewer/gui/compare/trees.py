"""The list of changes, the two call trees side by side, and the tree of differences."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from profviewer.analysis.selection import follow_path, selection_of
from profviewer.analysis.tree.call_tree import Tree
from profviewer.analysis.tree.nodes import ROOT
from profviewer.analysis.view import View
from profviewer.diff.causes.changes import CodeChanges, code_changes
from profviewer.diff.causes.matching import CodeChange
from profviewer.diff.difference import Difference
from profviewer.diff.trees import TreePair
from profviewer.frozen import frozen
from profviewer.gui.compare.code_column import code_column
from profviewer.gui.compare.columns import BY_CHANGE, BY_VERDICT, TreeColumns
from profviewer.gui.compare.controller import CompareController
from profviewer.gui.compare.pane import ComparePane
from profviewer.gui.panes.node_menu import NodeMenu
from profviewer.gui.panes.tree.base import OutlinePane
from profviewer.gui.panes.tree.content import TreeContent
from profviewer.gui.panes.tree.expansion import OpenPaths
from profviewer.gui.panes.tree.outline import Outline, OutlineState
from profviewer.gui.panes.tree.view import TreeView
from profviewer.gui.runtime.jobs import Job, Stage
from profviewer.model.table import NONE
from profviewer.system.progress import Progress


@frozen()
class _Shown:
    difference: Difference
    tree: Tree
    outlines: Sequence[Outline]
    node: int


class _TreesPane(ComparePane, OutlinePane):
    def __init__(self, compare: CompareController) -> None:
        super().__init__(compare)
        self._shown: _Shown | None = None

    def contents(self, difference: Difference) -> Sequence[TreeContent]:
        """One for each tree, all on the same nodes. Runs on a worker."""
        raise NotImplementedError

    def node_in(self, difference: Difference, tree: Tree) -> int | None:
        return self.selected_node(tree)

    def node_to_mark(self) -> int | None:
        return self.node_in(self._shown.difference, self._shown.tree) if self._shown else None

    def refresh(self, view: View) -> None:
        difference, old, state = self.compare.difference, self._shown, self.outline_state()

        def work(_: Progress) -> _Shown:
            contents = self.contents(difference)
            tree, new_state = contents[0].tree, state
            if old is not None and old.tree.nodes is not tree.nodes:
                opened: set[int] = set()
                if old.tree.inverted == tree.inverted:
                    paths = OpenPaths.of(old.tree, old.difference.view.funcs, state.open)
                    opened = paths.nodes_in(tree, difference.view.funcs)
                new_state = OutlineState(opened, order=state.order)
            found = self.node_in(difference, tree)
            node = ROOT if found is None else found
            outlines = [Outline(content, new_state.copy(), node) for content in contents]
            return _Shown(difference, tree, outlines, node)

        self.lay_out(work, self._show)

    def _show(self, shown: _Shown) -> None:
        self._shown = shown
        explain = functools.partial(self.explain_if_blank, shown.difference)
        self.show_outlines(shown.outlines, shown.node, explain)


class ChangesPane(_TreesPane):
    """Functions by verdict. Opening one shows which callers its change came through."""

    tree_names = ("Changes",)
    first_order = BY_VERDICT

    def __init__(self, compare: CompareController) -> None:
        super().__init__(compare)
        self._preview: _Shown | None = None
        self._comparing = Job(self)
        self.trees[0].rows.empty_text = "No sampled function is known to have changed"
        compare.listing_changed.connect(self.invalidate)

    def refresh(self, view: View) -> None:
        super().refresh(view)
        comparison, difference = self.compare.comparison, self.compare.difference
        rows = self.trees[0].rows

        def compare_code(progress: Progress) -> None:
            code_changes(comparison, difference, difference.ranked(callers=True), progress)

        # The list does not wait for the code, which fills its column from the top.
        start = functools.partial(
            self._comparing.start, compare_code, lambda _: rows.viewport().update()
        )
        self._comparing.when_quiet(Stage.DETAILS, start)

    def preview(self) -> None:
        """List the functions, though their callers cannot be opened yet."""
        difference, old, state = self.compare.difference, self._preview, self.outline_state()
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
            self._preview = shown
            self.trees[0].set_outline(shown.outlines[0], shown.node)

    def contents(self, difference: Difference) -> Sequence[TreeContent]:
        content = TreeColumns(TreePair(difference, inverted=True)).changes()
        changes = CodeChanges.of(self.compare.comparison, difference.scope.swapped)
        if changes.known.any():
            code = code_column(changes, lambda: content.tree.nodes.func)
            content = replace(content, columns=(*content.columns, code))
        if self.compare.only_changed_code:
            funcs, roots = (
                difference.ranked(),
                np.zeros(len(difference.view.profile.funcs), np.bool_),
            )
            roots[funcs] = changes.of_funcs(funcs) == CodeChange.CHANGED
            content = replace(content, roots=roots)
        return [content]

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
        elif self._preview is not None:
            self.compare.select_func(self._preview.tree.nodes.func.item(node))


class SideBySidePane(_TreesPane):
    """The base's call tree and the new one, with the same rows."""

    tree_names = ("Base call tree", "New call tree")

    def __init__(self, compare: CompareController) -> None:
        super().__init__(compare)
        self.trees[0].link(self.trees[1])

    def contents(self, difference: Difference) -> Sequence[TreeContent]:
        columns = TreeColumns(TreePair(difference, difference.view.query.invert))
        return [columns.side(0), columns.side(1)]


class DifferencePane(_TreesPane):
    """One call tree with both sides' totals and their difference."""

    tree_names = ("Difference tree",)
    first_order = BY_CHANGE

    def contents(self, difference: Difference) -> Sequence[TreeContent]:
        return [TreeColumns(TreePair(difference, difference.view.query.invert)).differences()]
