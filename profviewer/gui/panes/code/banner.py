"""A strip above a listing that says what is wrong with it, and where we looked."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QPlainTextEdit, QPushButton, QWidget

from profviewer.gui.widgets.labels import plain_label
from profviewer.gui.widgets.theme import theme
from profviewer.text import printable

_PLACES_SHOWN = 2


class Banner(QWidget):
    locate_requested = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._is_warning = False
        self.title, self.detail = plain_label(wrap=True), plain_label(wrap=True)
        font = self.title.font()
        font.setBold(True)
        self.title.setFont(font)
        self.locate = QPushButton("Locate…")
        self.locate.clicked.connect(self.locate_requested)
        self.places = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.places.setAccessibleName("Where we looked")
        self.places.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.places.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.places.setFrameShape(QPlainTextEdit.Shape.NoFrame)
        self.places.viewport().setAutoFillBackground(False)
        self.places.document().setDocumentMargin(0)
        layout = QGridLayout(self)
        layout.setContentsMargins(8, 4, 8, 4)
        layout.setVerticalSpacing(2)
        for row, label in enumerate((self.title, self.detail)):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            label.setMinimumWidth(1)
            layout.addWidget(label, row, 0)
        layout.addWidget(self.locate, 0, 1, 2, 1, Qt.AlignmentFlag.AlignTop)
        layout.addWidget(self.places, 2, 0, 1, 2)
        layout.setColumnStretch(0, 1)
        self.hide()

    def tell(
        self,
        title: str = "",
        detail: str = "",
        searched: Sequence[str] = (),
        *,
        warning: bool = False,
        can_locate: bool = False,
    ) -> None:
        """With nothing to tell, the banner hides."""
        self._is_warning = warning
        for label, text in ((self.title, title), (self.detail, detail)):
            label.setText(printable(text[:2000]))
            label.setVisible(bool(text))
        places = "\n".join(f"Looked for {printable(place)}" for place in searched)
        if places != self.places.toPlainText():
            self.places.setPlainText(places)
        lines = min(len(searched), _PLACES_SHOWN)
        self.places.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 2)
        self.places.setVisible(bool(searched))
        self.locate.setVisible(can_locate)
        self.setAccessibleName(title or detail)
        self.setVisible(bool(title or detail))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme().warning if self._is_warning else theme().stripe)
            painter.fillRect(0, self.height() - 1, self.width(), 1, theme().border)
