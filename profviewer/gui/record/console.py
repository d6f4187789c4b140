"""A program's output, as plain text."""

from __future__ import annotations

import re

from PySide6.QtGui import QColor, QPalette, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from profviewer.gui.widgets.theme import code_font
from profviewer.text import printable

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_MOST_LINES, _MOST_NEW_LINES, _LONGEST_LINE = 5000, 300, 1000
_OUR_NOTE = "profviewer: note: "


class Console(QPlainTextEdit):
    """Drops colours, and lets a carriage return start its line again."""

    def __init__(self) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True, undoRedoEnabled=False)
        self.setAccessibleName("The program's output")
        self.setPlaceholderText("The program's output appears here.")
        self.setFont(code_font())
        self.setMaximumBlockCount(_MOST_LINES)
        self._last = ""  # the unfinished line, as it came

    def reset(self) -> None:
        self.clear()
        self._last = ""

    def add(self, text: str) -> None:
        if not text:
            return
        lines = (self._last + text).split("\n")
        if len(lines) > _MOST_NEW_LINES:
            lines[1:-_MOST_NEW_LINES] = ["[…]"]
        self._last = lines[-1][-_LONGEST_LINE:]
        bar, cursor = self.verticalScrollBar(), QTextCursor(self.document())
        follows = bar.value() == bar.maximum()
        cursor.beginEditBlock()
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.movePosition(QTextCursor.MoveOperation.StartOfBlock, QTextCursor.MoveMode.KeepAnchor)
        cursor.removeSelectedText()
        plain, dim = QTextCharFormat(), QTextCharFormat()
        dim.setForeground(QColor(self.palette().color(QPalette.ColorRole.PlaceholderText)))
        for at, line in enumerate(map(_shown, lines), 1):
            ending = "\n" * (at < len(lines))
            cursor.insertText(line + ending, dim if line.startswith(_OUR_NOTE) else plain)
        cursor.endEditBlock()
        if follows:
            bar.setValue(bar.maximum())


def _shown(line: str) -> str:
    latest = _ESCAPE.sub("", line.rstrip("\r").rpartition("\r")[2])
    return printable(latest[:_LONGEST_LINE].expandtabs())
