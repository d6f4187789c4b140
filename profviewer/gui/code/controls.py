"""Small widgets for the bars above and below a listing."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QToolButton

from profviewer.gui.theme import theme
from profviewer.text import printable


def tool_button(text: str, description: str, action: Callable[[], object]) -> QToolButton:
    button = QToolButton(text=text, toolTip=description, autoRaise=True)
    button.setAccessibleName(description)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.clicked.connect(lambda: action())
    return button


class ElidedLabel(QLabel):
    """One line of plain text, which gives way when the pane is narrow."""

    def __init__(self, *, bold: bool = False, dim: bool = False) -> None:
        super().__init__()
        self._dim = dim
        self.elide = Qt.TextElideMode.ElideMiddle
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        font = self.font()
        font.setBold(bold)
        self.setFont(font)

    def show_text(self, text: str, tip: str = "") -> None:
        self.setText(printable(text[:1000]))
        self.setToolTip(tip)

    def minimumSizeHint(self) -> QSize:
        return QSize(1, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        box = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), self.elide, box.width() + 1)
        with QPainter(self) as painter:
            painter.setPen(theme().dim if self._dim else theme().text)
            painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)
