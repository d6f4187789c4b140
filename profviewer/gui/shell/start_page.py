"""What the window shows while no profile is open."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from profviewer.desktop.install import install, is_installed
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.runtime.pacing import paint_later
from profviewer.gui.shell.files import recent_files
from profviewer.gui.start.launch import DEMOS, Launch, demo
from profviewer.gui.widgets.controls import ElidedLabel, add_widgets, dim_label, push_button
from profviewer.gui.widgets.labels import plain_label, tooltip
from profviewer.gui.widgets.theme import code_font
from profviewer.system.paths import resource_path

_RECORD = "profviewer record -- ./my-program"
_MOST_RECENT = 5


class Card(QPushButton):
    """A button with a title and a line about it."""

    def __init__(self, title: str, detail: str, action: Callable[[], object]) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setAccessibleName(title)
        self.setAccessibleDescription(detail)
        self.setToolTip(tooltip(title, detail))
        self.setAutoDefault(True)
        self._lines = QVBoxLayout(self)
        self._lines.setContentsMargins(12, 8, 12, 8)
        self._lines.setSpacing(2)
        self._lines.addWidget(_sized(ElidedLabel(title), 1))
        self._lines.addWidget(ElidedLabel(detail, dim=True))
        self.clicked.connect(lambda: action())

    def sizeHint(self) -> QSize:
        return QSize(0, self._lines.sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


class StartPage(QScrollArea):
    launched = Signal(object)  # a Launch
    open_requested = Signal()
    compare_requested = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAccessibleName("Start page")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWidgetResizable(True)
        self._job = Job(self)
        self._job.failed.connect(lambda error: self._offer.setText(str(error)))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous():
            self._build()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and self.isVisible():
            self._build()

    def _build(self) -> None:
        paint_later(self)
        page, body = QWidget(), QWidget()
        line = self.fontMetrics().height()
        body.setMaximumWidth(54 * line)
        outer = QHBoxLayout(page)
        outer.addStretch()
        outer.addWidget(body, 100)
        outer.addStretch()
        first = Card("Open…", "Or drop a profile here", self.open_requested.emit)
        compare = Card("Compare…", "Or drop two profiles here", self.compare_requested.emit)
        record = Card("Record…", "Run a program, or attach to one", self._record)
        experiment = Card("Run an Experiment…", "Did it get slower?", self._experiment)
        demos = [
            Card(title, detail, partial(self.launched.emit, demo(name)))
            for name, (title, detail) in DEMOS.items()
        ]
        layout = QVBoxLayout(body)
        layout.setSpacing(line)
        layout.addStretch(2)
        layout.addLayout(_masthead(line))
        layout.addLayout(_side_by_side(first, record))
        layout.addLayout(_side_by_side(compare, experiment))
        layout.addLayout(
            _side_by_side(_section("Recent", *self._recent()), _section("Demos", *demos))
        )
        layout.addWidget(_section("Record from a terminal", _recording_command()))
        if not is_installed():
            layout.addLayout(self._install_offer())
        layout.addStretch(3)
        if (old := self.takeWidget()) is not None:
            old.deleteLater()
        self.setWidget(page)
        self.setFocusProxy(first)
        first.setFocus()

    def _record(self) -> None:
        from profviewer.gui.record.dialog import RecordDialog

        RecordDialog.show_for(self.window(), self.launched.emit)

    def _experiment(self) -> None:
        from profviewer.gui.record.experiment import ExperimentDialog

        ExperimentDialog.show_for(self.window(), self.launched.emit)

    def _recent(self) -> list[QWidget]:
        def card(path: Path) -> Card:
            return Card(path.name, str(path.parent), partial(self.launched.emit, Launch((path,))))

        cards: list[QWidget] = list(map(card, recent_files()[:_MOST_RECENT]))
        return cards or [dim_label("Profiles that you open are listed here.", wrap=True)]

    def _install_offer(self) -> QLayout:
        self._offer = dim_label("Add a launcher, and open profiles by double-click.", wrap=True)
        self._install = push_button("Add to the Desktop", self._run_install)
        return add_widgets(QHBoxLayout(), self._offer, self._install, stretch=self._offer)

    def _run_install(self) -> None:
        def done(notes: list[str]) -> None:
            self._offer.setText("\n".join(notes))
            self._install.hide()

        self._job.start(lambda _: install(), done)


def _sized(label: QLabel, scale: float) -> QLabel:
    font = QApplication.font()
    font.setBold(True)
    font.setPointSizeF(font.pointSizeF() * scale)
    label.setFont(font)
    return label


def _masthead(line: int) -> QLayout:
    icon, words, layout = QLabel(), QVBoxLayout(), QHBoxLayout()
    icon.setPixmap(QIcon(str(resource_path("icons", "profviewer.svg"))).pixmap(4 * line))
    words.setSpacing(2)
    words.setAlignment(Qt.AlignmentFlag.AlignVCenter)
    words.addWidget(_sized(plain_label("profviewer"), 2))
    words.addWidget(dim_label("Where the time goes, down to the instruction. Offline."))
    layout.addWidget(icon)
    layout.addLayout(words, 1)
    return layout


def _side_by_side(*widgets: QWidget) -> QLayout:
    layout = QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget, 1, Qt.AlignmentFlag.AlignTop)
    return layout


def _section(title: str, *widgets: QWidget) -> QWidget:
    section = QWidget()
    layout = QVBoxLayout(section)
    layout.setContentsMargins(0, 6, 0, 0)
    add_widgets(layout, _sized(dim_label(title), 1), *widgets)
    return section


def _recording_command() -> QWidget:
    line, field = QWidget(), QLineEdit(_RECORD)
    field.setReadOnly(True)
    field.setFont(code_font())
    field.setAccessibleName("A command that records a profile")
    layout = QHBoxLayout(line)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(field)
    layout.addWidget(push_button("Copy", lambda: QApplication.clipboard().setText(_RECORD)))
    return line
