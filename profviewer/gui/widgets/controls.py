"""Small parts that bars and dialogs share."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QMessageBox,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from profviewer.gui.widgets.labels import button_text, plain_label, tooltip
from profviewer.text import printable


def rule() -> QFrame:
    line = QFrame()
    line.setObjectName("rule")
    line.setFixedHeight(1)
    return line


def column(parent: QWidget, *widgets: QWidget, stretch: QWidget | None = None) -> QVBoxLayout:
    layout = QVBoxLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for widget in widgets:
        layout.addWidget(widget, int(widget is stretch))
    return layout


def row(parent: QWidget, spacing: int = 6, margin: int = 2) -> QHBoxLayout:
    layout = QHBoxLayout(parent)
    layout.setContentsMargins(8, margin, 6, margin)
    layout.setSpacing(spacing)
    return layout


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


def tell(parent: QWidget, title: str, text: str) -> None:
    """Show a message, as plain text, without waiting for it to be read."""
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setWindowTitle(title)
    box.setText(text)
    box.open()


def show_panel(parent: QWidget, title: str, content: QWidget, size: tuple[int, int]) -> QDialog:
    """Show content in a dialog that leaves the window usable."""
    dialog = QDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle(title)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    layout = QVBoxLayout(dialog)
    layout.addWidget(content, 1)
    layout.addWidget(buttons)
    dialog.resize(QSize(*size).boundedTo(parent.screen().availableSize()))
    dialog.show()
    return dialog


class ElidedLabel(QLabel):
    """One line of plain text that gives way in the middle, rather than widening the window."""

    def __init__(self, text: str = "", *, dim: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        if dim:
            self.setForegroundRole(QPalette.ColorRole.PlaceholderText)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        middle = Qt.TextElideMode.ElideMiddle
        text = self.fontMetrics().elidedText(printable(self.text()), middle, self.width())
        with QPainter(self) as painter:
            painter.setPen(self.palette().color(self.foregroundRole()))
            painter.drawText(self.rect(), self.alignment(), text)


class Banner(QFrame):
    """A line of news above some content, with buttons, until it is dismissed."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.label = plain_label(wrap=True)
        self.buttons: list[QPushButton] = []
        self._row = row(self, margin=3)
        self._row.addWidget(self.label, 1)
        self._row.addWidget(flat_button("✕", "Dismiss", self.hide))
        self.hide()

    def say(self, text: str, buttons: Sequence[tuple[str, Callable[[], object]]] = ()) -> None:
        self.label.setText(printable(text[:600]))
        self.setAccessibleName(self.label.text())
        for old in self.buttons:
            old.hide()
            old.deleteLater()
        self.buttons = [push_button(*each) for each in buttons]
        for at, button in enumerate(self.buttons, 1):
            self._row.insertWidget(at, button)
        self.show()
