"""A table of code with all that surrounds it: title bar, banner, Find and sideways scrolling."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QHBoxLayout, QScrollBar, QWidget

from profviewer.errors import ProfileError
from profviewer.gui.commands.command import BoundCommand, Command
from profviewer.gui.commands.menus import popup_menu
from profviewer.gui.panes.code.find_bar import FindBar
from profviewer.gui.panes.code.table import HOT_ROW_COMMANDS, CodeTable
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.widgets.controls import Banner, ElidedLabel, add_widgets, column
from profviewer.text import printable
from profviewer.workspace.code.listings import Problem

_COMPLAINT_MS = 15_000
_STEP_CHARS = 8
_NO_LIMIT = (1 << 24) - 1  # Qt's largest size
_RESHAPING = (QEvent.Type.Resize, QEvent.Type.LayoutRequest)
_WHEEL_UNITS_PER_CHAR = 20


class CodePanel(QWidget):
    """A CodeTable under a `bar`, to which controls can be added after `title` and `subtitle`."""

    locate_requested = Signal()  # by the banner's button
    room_requested = Signal()  # by the banner of a panel that is shrunk

    is_shrunk = False

    def __init__(self, name: str, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.table, self.banner = CodeTable(name, self), Banner(self, dismissable=False)
        self.complaint = Banner(self, dismissable=False)
        self._complaint_timer = QTimer(self, singleShot=True, interval=_COMPLAINT_MS)
        self._complaint_timer.timeout.connect(self.complaint.hide)
        self._locating = Job(self)
        self._locating.failed.connect(lambda error: self.complain("That file was not used", error))
        self.find_bar = FindBar(self.table, self)
        self.title, self.subtitle = ElidedLabel(bold=True), ElidedLabel(dim=True)
        self.sideways = QScrollBar(Qt.Orientation.Horizontal, self)
        self.sideways.setAccessibleName(f"Scroll the {name.lower()} sideways")
        self.sideways.setSingleStep(_STEP_CHARS)
        self.setFocusProxy(self.table)

        self._top = top = QWidget(self)
        top.setMinimumHeight(self.fontMetrics().height() + 14)
        self.bar = QHBoxLayout(top)
        self.bar.setContentsMargins(8, 0, 4, 0)
        self.bar.setSpacing(6)
        add_widgets(self.bar, self.title, self.subtitle, stretch=self.subtitle)
        parts = (top, self.complaint, self.banner, self.table, self.sideways, self.find_bar)
        self.body = column(self, *parts, stretch=self.table)

        self.sideways.valueChanged.connect(self._scroll_sideways)
        self.table.shape_changed.connect(self._fit_sideways)
        self.table.viewport().installEventFilter(self)
        self.table.menu_requested.connect(lambda at: popup_menu(self, self.table.commands, at))
        scroll, by = self.sideways.triggerAction, QScrollBar.SliderAction
        self.table.commands += [
            *self.row_commands(),
            Command("Scroll Left", "Left", partial(scroll, by.SliderSingleStepSub), in_menu=False),
            Command(
                "Scroll Right", "Right", partial(scroll, by.SliderSingleStepAdd), in_menu=False
            ),
        ]

    def row_commands(self) -> list[BoundCommand]:
        """Return the commands that go to the rows of most interest."""
        return [command.on(self.table) for command in HOT_ROW_COMMANDS]

    def shrink(self, shrunk: bool) -> None:
        """Show only the banner, for a listing without text. Call it before `explain`."""
        self.is_shrunk = shrunk
        for part in (self._top, self.table):
            part.setVisible(not shrunk)
        self._fit_sideways()
        self._fit_height()

    def _fit_height(self) -> None:
        height = self.body.totalHeightForWidth(self.width()) if self.is_shrunk else 0
        self.setMinimumHeight(max(height, 0))
        self.setMaximumHeight(height if height > 0 else _NO_LIMIT)

    def event(self, event: QEvent) -> bool:
        if event.type() in _RESHAPING and self.is_shrunk:
            self._fit_height()
        return super().event(event)

    def explain(
        self,
        detail: str = "",
        *,
        title: str = "",
        searched: Sequence[str] = (),
        warning: bool = False,
        can_locate: bool = False,
    ) -> None:
        """Say what is missing or doubtful in the listing; with no text, that nothing is."""
        buttons = [("Locate…", self.locate_requested.emit)] if can_locate else []
        if self.is_shrunk:
            buttons.append(("Show Counts", self.room_requested.emit))
            title, detail, searched = "", f"{title}. {detail}" if title else detail, ()
        self.banner.say(detail, buttons, title=title, searched=searched, warning=warning)

    def explain_problem(self, problem: Problem, can_locate: bool, more: str = "") -> None:
        """Say why there is no listing. `more` follows the title."""
        detail, title, searched = problem.detail, problem.title + more, problem.searched
        self.explain(detail, title=title, searched=searched, warning=True, can_locate=can_locate)

    def complain(self, title: str, error: ProfileError) -> None:
        """Report for a while that something the user asked for has failed, above the banner."""
        self.complaint.say(str(error), title=title)
        self._complaint_timer.start()

    def locate(
        self, name: str, use: Callable[[Path], None], done: Callable[[], object], folder: str = ""
    ) -> None:
        """Ask for a missing file. `use` takes it on a worker, or raises a ProfileError."""
        from PySide6.QtWidgets import QFileDialog

        chosen, _ = QFileDialog.getOpenFileName(self, f"Locate {printable(name)}", folder)

        def used(_: None) -> None:
            self.complaint.hide()
            done()

        if chosen:
            self._locating.start(lambda _: use(Path(chosen)), used)

    def _fit_sideways(self) -> None:
        table, hidden, page = self.table, 0, 1
        for place, each in enumerate(table.cells.columns):
            if each.stretches:
                page = int(
                    (table.columnWidth(place) - table.painter.width_of(0))
                    / table.painter.char_width
                )
                hidden = max(hidden, each.chars - page)
        self.sideways.setRange(0, hidden)
        self.sideways.setPageStep(max(page, 1))
        self.sideways.setVisible(hidden > 0 and not self.is_shrunk)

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
