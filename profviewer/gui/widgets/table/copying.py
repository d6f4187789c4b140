"""Copying rows a slice at a time, so that a long table never stalls the window."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from profviewer.gui.widgets.table.columns import TableColumn

_ROWS_PER_PIECE = 400


def aligned_text(columns: Sequence[TableColumn], items: Sequence[int]) -> str:
    """Return these items' rows under their headers, as columns of plain text."""
    return "".join(_aligned_pieces(columns, items))


def _aligned_pieces(columns: Sequence[TableColumn], items: Sequence[int]) -> Iterator[str]:
    """Yield `aligned_text` in quick steps. They are empty until the widths are known."""
    columns = [column for column in columns if column.title]
    table = [[column.title] for column in columns]
    for start in range(0, len(items), _ROWS_PER_PIECE):
        for texts, column in zip(table, columns, strict=True):
            texts += [column.cell(item).plain for item in items[start : start + _ROWS_PER_PIECE]]
        yield ""
    layout = "  ".join(
        f"{{:{'>' if column.right else '<'}{max(map(len, texts))}}}"
        for texts, column in zip(table, columns, strict=True)
    )
    lines = (layout.format(*texts).rstrip() + "\n" for texts in zip(*table, strict=True))
    while piece := "".join(itertools.islice(lines, _ROWS_PER_PIECE)):
        yield piece


class Copier(QObject):
    """A new copy replaces one that is under way."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pieces: Iterator[str] = iter(())
        self._done: list[str] = []
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance)

    def copy(self, columns: Sequence[TableColumn], items: Sequence[int]) -> None:
        if len(items) <= _ROWS_PER_PIECE:
            self._finish(aligned_text(columns, items))
        else:
            self._pieces, self._done = _aligned_pieces(columns, items), []
            self._timer.start(0)

    def _advance(self) -> None:
        if (piece := next(self._pieces, None)) is None:
            self._finish("".join(self._done))
        else:
            self._done.append(piece)

    def _finish(self, text: str) -> None:
        self._timer.stop()
        self._pieces, self._done = iter(()), []
        QApplication.clipboard().setText(text)
