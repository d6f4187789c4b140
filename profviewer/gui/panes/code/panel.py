"""A table of code with all that surrounds it: title bar, banner, Find and sideways scrolling."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QHBoxLayout, QMenu, QScrollBar, QVBoxLayout, QWidget

from profviewer.gui.panes.code.banner import Banner
from profviewer.gui.panes.code.caption import Caption
from profviewer.gui.panes.code.find_bar import FindBar
from profviewer.gui.panes.code.table import CodeTable
from profviewer.gui.widgets.labels import button_text

MenuItem = tuple[str, str, Callable[[], object]]
"""Its text, its key, and what it does."""

_COMPLAINT_MS = 15_000
_STEP_CHARS = 8
_WHEEL_UNITS_PER_CHAR = 20


class CodePanel(QWidget):
    """Add controls to `bar`, after `title` and `subtitle`."""

    def __init__(self, name: str, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.table, self.banner = CodeTable(name, self), Banner(self)
        self.complaint = Banner(self)
        self._complaint_timer = QTimer(self, singleShot=True, interval=_COMPLAINT_MS)
        self._complaint_timer.timeout.connect(self.complaint.hide)
        self.find_bar = FindBar(self.table, self)
        self.title, self.subtitle = Caption(bold=True), Caption()
        self.sideways = QScrollBar(Qt.Orientation.Horizontal, self)
        self.sideways.setAccessibleName(f"Scroll the {name.lower()} sideways")
        self.sideways.setSingleStep(_STEP_CHARS)
        self.setFocusProxy(self.table)

        top = QWidget(self)
        top.setMinimumHeight(self.fontMetrics().height() + 14)
        self.bar = QHBoxLayout(top)
        self.bar.setContentsMargins(8, 0, 4, 0)
        self.bar.setSpacing(6)
        self.bar.addWidget(self.title)
        self.bar.addWidget(self.subtitle, 1)
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.setSpacing(0)
        for widget in (top, self.complaint, self.banner, self.table, self.sideways, self.find_bar):
            self.body.addWidget(widget, widget is self.table)

        self.sideways.valueChanged.connect(self._scroll_sideways)
        self.table.shape_changed.connect(self._fit_sideways)
        self.table.viewport().installEventFilter(self)
        self.table.menu_requested.connect(self._pop_up_menu)
        actions = QScrollBar.SliderAction
        self.table.keys |= {
            "Left": lambda: self.sideways.triggerAction(actions.SliderSingleStepSub),
            "Right": lambda: self.sideways.triggerAction(actions.SliderSingleStepAdd),
        }

    def menu_items(self) -> list[MenuItem]:
        table = self.table
        return [
            ("Copy", "Ctrl+C", table.copy),
            ("Find…", "Ctrl+F", self.find_bar.open),
            ("Hottest Row", "h", table.go_to_hottest),
            ("Next Hot Row", "n", lambda: table.step_hot(1)),
            ("Previous Hot Row", "N", lambda: table.step_hot(-1)),
        ]

    def complain(self, title: str, detail: str) -> None:
        """Report that something the user asked for has failed. The banner keeps its own news."""
        self.complaint.tell(title, detail, warning=True)
        self._complaint_timer.start()

    def _pop_up_menu(self, position: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for text, key, action in self.menu_items():
            menu.addAction(f"{button_text(text)}\t{key}").triggered.connect(
                lambda _=False, a=action: a()
            )
        menu.popup(position)

    def _fit_sideways(self) -> None:
        table, hidden, page = self.table, 0, 1
        for place, column in enumerate(table.cells.columns):
            if column.stretches:
                page = int(
                    (table.columnWidth(place) - table.painter.width_of(0))
                    / table.painter.char_width
                )
                hidden = max(hidden, column.chars - page)
        self.sideways.setRange(0, hidden)
        self.sideways.setPageStep(max(page, 1))
        self.sideways.setVisible(hidden > 0)

    def _scroll_sideways(self, chars: int) -> None:
        self.table.painter.sideways = chars
        self.table.viewport().update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QWheelEvent):
            return False
        delta = event.angleDelta()
        shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if not shifted and abs(delta.x()) <= abs(delta.y()):
            return False
        chars = round((delta.x() or delta.y()) / _WHEEL_UNITS_PER_CHAR)
        self.sideways.setValue(self.sideways.value() - chars)
        return True
