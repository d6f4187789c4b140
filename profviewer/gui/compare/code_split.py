"""Sharing the room of a comparison's code pane between its source and its assembly."""

from __future__ import annotations

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QWidget

from profviewer.gui.compare.code_content import AlignedContent
from profviewer.gui.compare.code_panel import AlignedPanel
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.widgets.controls import flat_button

_WIDE = 2200  # pixels at which source and assembly fit beside each other
_LEAST_ROWS, _LEAST_ROWS_ABOVE = 21, 6
_ROWS_FOR_BOTH = 56
_SIZES = [4500, 5500]


class PanelSplit(QSplitter):
    """Shows one panel where two would each be a slit, until the user sets the `toggles`."""

    def __init__(self, pane: QWidget, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, parent, handleWidth=1)
        self._shows_counts = False  # of source that is missing
        self._pane, self._claiming = pane, Job(self)
        self._content: AlignedContent | None = None
        self._picks_panels = self._claims_room = True
        if isinstance(above := pane.parentWidget(), QSplitter):
            above.splitterMoved.connect(self._stop_claiming)
        self.toggles = [
            flat_button(name, f"Show the {name.lower()}") for name in ("Source", "Assembly")
        ]
        for toggle in self.toggles:
            toggle.setCheckable(True)
            toggle.setChecked(True)
            toggle.toggled.connect(self._show_panels)
            toggle.clicked.connect(self._leave_to_user)

    def build(self) -> Iterator[None]:
        self.source = AlignedPanel("Source", self)
        yield
        self.assembly = AlignedPanel("Assembly", self)
        self.setSizes(_SIZES)
        yield

    @property
    def is_open(self) -> bool:
        return any(toggle.isChecked() for toggle in self.toggles)

    def set_open(self, is_open: bool) -> None:
        for toggle in self.toggles:
            toggle.setChecked(is_open)
        self._arrange()

    def show_counts(self) -> None:
        self._shows_counts, self._picks_panels = True, False

    def fit(self, content: AlignedContent) -> None:
        if self._claims_room:
            self._claiming.after(0, self._claim_room)
        self._content = content
        has_text = any(side and not side.listing.problem for side in content.source.sides)
        shrunk = not (has_text or content.tells_more_in_source() or self._shows_counts)
        if shrunk != self.source.is_shrunk:
            self.source.shrink(shrunk)
            self.setSizes([1, 10_000] if shrunk else _SIZES)
        self._arrange()
        self._show_panels()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._content:
            self._arrange()

    def _leave_to_user(self) -> None:
        self._picks_panels = False

    def _stop_claiming(self) -> None:
        self._claims_room = False

    def _arrange(self) -> None:
        is_wide = self._pane.width() >= _WIDE and not self.source.is_shrunk
        self.setOrientation(Qt.Orientation.Horizontal if is_wide else Qt.Orientation.Vertical)
        if self._picks_panels and self._content and self.is_open:
            rows = self._pane.height() // self.source.table.row_height
            both = is_wide or rows >= _ROWS_FOR_BOTH or self.source.is_shrunk
            first = int(not self._content.tells_more_in_source())
            self.toggles[first].setChecked(True)
            self.toggles[1 - first].setChecked(both)

    def _show_panels(self) -> None:
        source, assembly = (toggle.isChecked() for toggle in self.toggles)
        has_assembly = self._content is None or bool(self._content.code.compilations)
        self._pane.setVisible(source or assembly)
        self.source.setVisible(source or not has_assembly)
        self.assembly.setVisible(assembly and has_assembly)
        self._pane.setFocusProxy(self._first_panel())

    def _first_panel(self) -> AlignedPanel:
        return self.source if self.source.table.isVisibleTo(self) else self.assembly

    def _claim_room(self) -> None:
        """Take room from the pane above until the code can be read, and leave it a few rows."""
        above, table = self._pane.parentWidget(), self._first_panel().table
        if isinstance(above, QSplitter) and self.isVisible():
            other, own = above.sizes()
            lacking = _LEAST_ROWS * table.row_height - table.viewport().height()
            if (taken := min(lacking, other - _LEAST_ROWS_ABOVE * table.row_height)) > 0:
                above.setSizes([other - taken, own + taken])
