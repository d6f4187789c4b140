"""Small parts that bars and dialogs share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPlainTextEdit,
    QPushButton,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from profviewer.gui.widgets.labels import button_text, plain_label, tooltip
from profviewer.gui.widgets.theme import theme
from profviewer.text import printable

Buttons = Sequence[tuple[str, Callable[[], object]]]
"""The text of each button, and what it does."""
Layout = TypeVar("Layout", bound=QBoxLayout)

_LONGEST_NEWS, _PLACES_SHOWN = 2000, 2


def rule() -> QFrame:
    line = QFrame()
    line.setObjectName("rule")
    line.setFixedHeight(1)
    return line


def add_widgets(layout: Layout, *widgets: QWidget, stretch: QWidget | None = None) -> Layout:
    """Add the widgets in order. `stretch` is the one that takes the spare room."""
    for widget in widgets:
        layout.addWidget(widget, int(widget is stretch))
    return layout


def column(parent: QWidget, *widgets: QWidget, stretch: QWidget | None = None) -> QVBoxLayout:
    layout = QVBoxLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    return add_widgets(layout, *widgets, stretch=stretch)


def row(parent: QWidget, spacing: int = 6, margin: int = 2) -> QHBoxLayout:
    layout = QHBoxLayout(parent)
    layout.setContentsMargins(8, margin, 6, margin)
    layout.setSpacing(spacing)
    return layout


def splitter(
    orientation: Qt.Orientation, *parts: QWidget, parent: QWidget | None = None, folds: bool = False
) -> QSplitter:
    """If it `folds`, dragging the handle far enough hides a part."""
    made = QSplitter(orientation, parent, childrenCollapsible=folds, handleWidth=1)
    for part in parts:
        made.addWidget(part)
    return made


def discard(widgets: Iterable[QWidget]) -> None:
    """Take widgets out of sight at once, though one of them may be handling an event."""
    for widget in widgets:
        widget.hide()
        widget.deleteLater()


def flat_button(text: str, name: str, action: Callable[[], object] | None = None) -> QToolButton:
    """`name` is the tooltip, and what a screen reader says."""
    button = QToolButton()
    button.setText(button_text(text))
    button.setAutoRaise(True)
    button.setAccessibleName(name)
    button.setToolTip(tooltip("", name))
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if action is not None:
        button.clicked.connect(lambda: action())
    return button


def push_button(text: str, action: Callable[[], object]) -> QPushButton:
    button = QPushButton(button_text(text))
    button.clicked.connect(lambda: action())
    return button


def dim_label(text: str = "", *, wrap: bool = False) -> QLabel:
    label = plain_label(text, wrap=wrap)
    label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return label


def embolden(widget: QWidget, scale: float = 1) -> None:
    font = widget.font()
    font.setBold(True)
    if scale != 1:  # a size that is set no longer follows the application's
        font.setPointSizeF(font.pointSizeF() * scale)
    widget.setFont(font)


def tell(parent: QWidget, title: str, text: str) -> None:
    """Show a message, as plain text, without waiting for it to be read."""
    from PySide6.QtWidgets import QMessageBox

    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setWindowTitle(title)
    box.setText(text)
    box.open()


def show_panel(parent: QWidget, title: str, content: QWidget, size: tuple[int, int]) -> None:
    """Show content in a dialog that leaves the window usable."""
    from PySide6.QtWidgets import QDialog, QDialogButtonBox

    dialog = QDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle(title)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    add_widgets(QVBoxLayout(dialog), content, buttons, stretch=content)
    dialog.resize(QSize(*size).boundedTo(parent.screen().availableSize()))
    dialog.show()


def give_viewport(area: QAbstractScrollArea) -> None:
    """Asked for a widget that Qt made, PySide first makes every widget class, for 10 ms."""
    area.setViewport(viewport := QWidget())
    viewport.setBackgroundRole(QPalette.ColorRole.Base)
    viewport.setAutoFillBackground(True)


class ElidedLabel(QLabel):
    """One line of plain text that is elided in the middle, rather than widening the window."""

    def __init__(self, text: str = "", *, dim: bool = False, bold: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        if dim:
            self.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        if bold:
            embolden(self)

    def show_text(self, text: str, tip: str = "") -> None:
        """`tip` is made by `labels.tooltip`."""
        self.setText(text[:1000])
        self.setToolTip(tip)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        middle = Qt.TextElideMode.ElideMiddle
        text = self.fontMetrics().elidedText(printable(self.text()), middle, self.width())
        with QPainter(self) as painter:
            painter.setPen(self.palette().color(self.foregroundRole()))
            painter.drawText(self.rect(), self.alignment(), text)


class Banner(QWidget):
    """A strip above some content with news about it, and buttons. It is hidden until it has any."""

    wraps = True

    def __init__(self, parent: QWidget | None = None, *, dismissable: bool = True) -> None:
        super().__init__(parent)
        self.buttons: list[QPushButton] = []
        self._actions: list[Callable[[], object]] = []
        self.places: QPlainTextEdit | None = None
        self._is_warning, self._dismissable = True, dismissable
        self.hide()

    def _make_parts(self) -> None:
        """Most banners never have any news."""
        self.title, self.label = plain_label(wrap=self.wraps), plain_label(wrap=self.wraps)
        embolden(self.title)
        texts, self._row, layout = QVBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        for label in (self.title, self.label):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            label.setMinimumWidth(1)
            texts.addWidget(label)
        texts.setSpacing(2)
        self._row.setSpacing(6)
        self._row.addLayout(texts, 1)
        if self._dismissable:
            self._row.addWidget(flat_button("✕", "Dismiss", self.hide))
        layout.setContentsMargins(8, 4, 8, 4)
        layout.setSpacing(2)
        layout.addLayout(self._row)
        self._layout = layout

    def _show_places(self, searched: Sequence[str]) -> None:
        if self.places is None:
            self.places = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
            self.places.setAccessibleName("Where we looked")
            self.places.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
            self.places.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.places.setFrameShape(QPlainTextEdit.Shape.NoFrame)
            self.places.viewport().setAutoFillBackground(False)
            self.places.document().setDocumentMargin(0)
            self._layout.addWidget(self.places)
        places = "\n".join(f"Looked for {printable(place)}" for place in searched)
        if places != self.places.toPlainText():
            self.places.setPlainText(places)
        lines = min(len(searched), _PLACES_SHOWN)
        self.places.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 2)
        self.places.setVisible(bool(searched))

    def say(
        self,
        text: str,
        buttons: Buttons = (),
        *,
        title: str = "",
        searched: Sequence[str] = (),
        warning: bool = True,
    ) -> None:
        """`searched` lists where a missing file was looked for. With nothing to say, it hides."""
        if self.layout() is None:
            if not (title or text):
                return
            self._make_parts()
        self._is_warning = warning
        for label, words in ((self.title, title), (self.label, text)):
            label.setText(printable(words[:_LONGEST_NEWS]))
            label.setVisible(bool(words))
        if searched or self.places is not None:
            self._show_places(searched)
        self._actions = [action for _, action in buttons]
        self._name_buttons([name for name, _ in buttons])
        self.setAccessibleName(self.title.text() or self.label.text())
        self.setVisible(bool(title or text))
        self.update()

    def _name_buttons(self, names: list[str]) -> None:
        # The same buttons stay, so that news which is repeated takes no focus from them.
        if [button.text() for button in self.buttons] == [button_text(name) for name in names]:
            return
        discard(self.buttons)
        self.buttons = [push_button(name, partial(self._run, at)) for at, name in enumerate(names)]
        for at, button in enumerate(self.buttons, 1):
            self._row.insertWidget(at, button, alignment=Qt.AlignmentFlag.AlignTop)

    def _run(self, at: int) -> None:
        self._actions[at]()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme().warning if self._is_warning else theme().stripe)
            painter.fillRect(0, self.height() - 1, self.width(), 1, theme().border)
