"""Copying rows a slice at a time, so that a long listing never stalls the window."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from profviewer.gui.panes.code.model import ROWS_PER_PIECE, CodeModel


class Copier(QObject):
    """A new copy replaces one that is under way."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pieces: Iterator[str] = iter(())
        self._done: list[str] = []
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance)

    def copy(self, model: CodeModel, rows: Sequence[int]) -> None:
        if len(rows) <= ROWS_PER_PIECE:
            self._finish(model.aligned_text(rows))
        else:
            self._pieces, self._done = model.aligned_pieces(rows), []
            self._timer.start(0)
            self._advance()  # binds the columns, before another listing can replace them

    def _advance(self) -> None:
        if (piece := next(self._pieces, None)) is None:
            self._finish("".join(self._done))
        else:
            self._done.append(piece)

    def _finish(self, text: str) -> None:
        self._timer.stop()
        self._pieces, self._done = iter(()), []
        QApplication.clipboard().setText(text)
