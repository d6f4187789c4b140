"""Copying a profile's names."""

from __future__ import annotations

from PySide6.QtWidgets import QApplication

from profviewer.text import spreadsheet_text


def copy_names(*lines: str) -> None:
    """Put them on the clipboard, so that pasting runs no formula and no command."""
    QApplication.clipboard().setText("\n".join(map(spreadsheet_text, lines)))
