"""A tree of call nodes with number columns. It knows no controller: give it any content."""

from __future__ import annotations

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QScrollBar, QWidget

from profviewer.analysis.tree.nodes import ROOT
from profviewer.gui.panes.tree.model import TreeModel
from profviewer.gui.panes.tree.outline import Outline
from profviewer.gui.panes.tree.painting import indent, name_offset
from profviewer.gui.panes.tree.rows import TreeRows
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.widgets.controls import column
from profviewer.system.progress import Progress


class TreeView(QWidget):
    """A call tree as a table. Signals give node numbers, and only for what the user does."""

    selected = Signal(int)
    activated = Signal(int)
    menu_requested = Signal(QPoint)  # a global position; the node under it is selected first
    state_changed = Signal()  # nodes were opened, closed or sorted

    def __init__(self, name: str = "Call tree") -> None:
        super().__init__()
        self.node = ROOT
        self.model, self._job = TreeModel(self), Job(self)
        self.sideways = QScrollBar(Qt.Orientation.Horizontal, self)
        self.sideways.setAccessibleName("Scroll function names")
        self.sideways.hide()
        self.rows = TreeRows(name, self.model, self.sideways, self)
        self._linked, self._scroll_when_shown = [self], False
        self._page = 0  # how many rows fitted at the last resize
        self.setFocusProxy(self.rows)
        column(self, self.rows, self.sideways)
        rows = self.rows
        rows.open_requested.connect(self._open_row)
        rows.row_chosen.connect(self._choose_row)
        rows.row_activated.connect(self._activate_row)
        rows.parent_requested.connect(self._choose_parent)
        rows.resized.connect(self._fit_sideways)
        rows.resized.connect(self._keep_selection_in_sight)
        rows.verticalScrollBar().valueChanged.connect(self._keep_names_in_sight)
        rows.menu_requested.connect(self.menu_requested)
        rows.order_changed.connect(self._sort)

    @property
    def outline(self) -> Outline | None:
        return self.model.outline

    def set_outline(self, outline: Outline, node: int = ROOT) -> None:
        old, bar = self.outline, self.rows.verticalScrollBar()
        top, row = bar.value(), self.rows.current_row
        same_nodes = old is not None and old.content.tree.nodes is outline.content.tree.nodes
        follow = not same_nodes or node != self.node or top <= row < top + self.rows.page
        self.rows.order = outline.state.order
        self.model.set_outline(outline)
        self.rows.updateGeometries()
        bar.setValue(top if same_nodes else 0)
        self.node = node
        self._mark(scroll=follow)

    def link(self, other: TreeView) -> None:
        """Select, open, sort and scroll together. Both must be given the same rows."""
        self._linked = other._linked = [self, other]
        for one, two in ((self, other), (other, self)):
            one.rows.verticalScrollBar().valueChanged.connect(two.rows.verticalScrollBar().setValue)
            one.sideways.valueChanged.connect(two.sideways.setValue)

    def select(self, node: int) -> None:
        """Select a node, opening what hides it, and scroll to it."""
        for view in self._linked:
            view.node = node
            if view.outline is not None and node != ROOT and view.outline.row_of(node) is None:
                view.outline.open_path(node)
                view.model.lay_out_under(ROOT)
            view._mark(scroll=True)

    def scroll_to(self, node: int) -> None:
        if node != ROOT and self.outline and (row := self.outline.row_of(node)) is not None:
            self._scroll_to(row)

    def set_open(self, node: int, is_open: bool = True, *, descendants: bool = False) -> None:
        """Descendants open a moment later, since finding them may be slow."""
        if (outline := self.outline) is None or (row := outline.row_of(node)) is None:
            return
        if is_open and descendants:
            self._open_descendants(outline, node)
            return
        below = [] if is_open else outline.nodes[row + 1 : outline.end_of(row)]
        if self.node in below:
            self._choose_row(row)
        self._set_open([node, *below] if descendants else [node], is_open)

    def _open_descendants(self, outline: Outline, node: int) -> None:
        outlines = [view.outline for view in self._linked if view.outline is not None]

        def work(_: Progress) -> list[int]:
            nodes = [node, *outline.descendants_to_open(node)]
            for each in outlines:
                each.prepare(nodes)
            return nodes

        def done(nodes: list[int]) -> None:
            if self.outline and self.outline.content.tree.nodes is outline.content.tree.nodes:
                self._set_open(nodes, True)

        self._job.start(work, done, interrupt=False)

    def _set_open(self, nodes: list[int], is_open: bool) -> None:
        """The first node is an ancestor of the others."""
        for view in self._linked:
            if view.outline is not None:
                opened = view.outline.state.open
                (opened.update if is_open else opened.difference_update)(nodes)
                view._lay_out_under(nodes[0])
        self.state_changed.emit()

    def _sort(self) -> None:
        assert self.rows.order is not None
        for view in self._linked:
            if view.outline is not None:
                state = view.outline.state.copy()
                state.order = self.rows.order
                view.set_outline(Outline(view.outline.content, state), view.node)
        self.state_changed.emit()

    # Requests from the rows

    def _open_row(self, row: int, is_open: bool, descendants: bool) -> None:
        assert self.outline is not None
        node = self.outline.nodes[row]
        if self.outline.has_children(node):
            self.set_open(node, is_open, descendants=descendants)

    def _choose_row(self, row: int) -> None:
        assert self.outline is not None
        if (node := self.outline.nodes[row]) >= 0:
            self.select(node)
            self.selected.emit(node)
        else:
            self._mark_row(row, scroll=True)

    def _choose_parent(self, row: int) -> None:
        assert self.outline is not None
        parent = self.outline.row_of(self.outline.parent(self.outline.nodes[row]))
        if parent is not None:
            self._choose_row(parent)

    def _activate_row(self, row: int) -> None:
        assert self.outline is not None
        if (node := self.outline.nodes[row]) in self.outline.folded:
            parent = self.outline.parent(node)
            self.outline.unfold(node)
            self._lay_out_under(parent)
            self.state_changed.emit()
            return
        if node >= 0:
            self.activated.emit(node)
            return
        parent = self.outline.parent(node)
        for view in self._linked:
            if view.outline is not None:
                view.outline.list_more(parent)
                view._lay_out_under(parent)
        self.state_changed.emit()
        self._choose_row(row)

    # Rows, selection and scrolling

    def _lay_out_under(self, node: int) -> None:
        bar = self.rows.verticalScrollBar()
        top = bar.value()
        self.model.lay_out_under(node)
        self.rows.updateGeometries()
        bar.setValue(top)
        self._mark(scroll=False)

    def _mark(self, *, scroll: bool) -> None:
        row = None if self.outline is None else self.outline.row_of(self.node)
        self._mark_row(-1 if row is None else row, scroll=scroll and row is not None)

    def _mark_row(self, row: int, *, scroll: bool) -> None:
        self.rows.set_current(row, self.model.name_column)
        self.rows.viewport().update()
        if scroll:
            # A view that is not on screen yet does not know its size.
            self._scroll_when_shown = not self.isVisible()
            self._scroll_to(row)

    def _scroll_to(self, row: int) -> None:
        assert self.outline is not None
        bar, page, metrics = self.rows.verticalScrollBar(), self.rows.page, self.rows.fontMetrics()
        margin = min(2, (page - 1) // 2)
        bar.setValue(min(max(bar.value(), row + margin + 1 - page), row - margin))
        node, room = self.outline.nodes[row], self.rows.name_room
        name = self.outline.content.shown_name(node) if node >= 0 else ""
        start = name_offset(metrics, self.outline.depths[row])
        end = start + min(metrics.horizontalAdvance(name) + 8 * indent(metrics), room * 2 // 3)
        lead = min(8 * indent(metrics), room // 3)
        self.sideways.setValue(min(max(self.sideways.value(), end - room), start - lead))

    def _keep_selection_in_sight(self) -> None:
        """Follow the selected row when a pane that opens below would cover it."""
        before, self._page = self._page, self.rows.page
        row = self.rows.current_row
        if self._page <= row - self.rows.verticalScrollBar().value() < before:
            self._scroll_to(row)

    def _keep_names_in_sight(self, top: int) -> None:
        """Follow a deep stack sideways, when scrolling would otherwise leave all of it behind."""
        if self.outline is not None and (depths := self.outline.depths[top : top + self.rows.page]):
            first, last = (name_offset(self.fontMetrics(), pick(depths)) for pick in (min, max))
            room, shift = self.rows.name_room, self.sideways.value()
            if first > shift + room // 4 or last < shift + room // 4:
                self.sideways.setValue(first - room // 12)

    def _fit_sideways(self) -> None:
        if self.outline is None:
            return
        metrics, room = self.rows.fontMetrics(), self.rows.name_room
        reach = name_offset(metrics, max(self.outline.depths, default=0)) - room // 3
        self.sideways.setRange(0, max(0, reach))
        self.sideways.setPageStep(room)
        self.sideways.setSingleStep(2 * indent(metrics))
        self.sideways.setVisible(reach > 0)
        if self._scroll_when_shown and self.isVisible():
            self.rows.verticalScrollBar().setValue(0)
            self.sideways.setValue(0)
            self._mark(scroll=True)
