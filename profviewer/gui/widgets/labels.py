"""Showing a profile's text in Qt, which would otherwise read it as HTML or as a shortcut."""

from __future__ import annotations

import html

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

from profviewer.text import printable

_LONGEST_TOOLTIP_LINE = 1000


def plain_label(text: str = "", parent: QWidget | None = None, *, wrap: bool = False) -> QLabel:
    label = QLabel(parent)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    label.setText(text)
    return label


def tooltip(title: str, *lines: str) -> str:
    """Return a tooltip of a bold title and plain lines, all escaped. Empty lines are left out."""
    head, *rest = (html.escape(printable(text[:_LONGEST_TOOLTIP_LINE])) for text in (title, *lines))
    body = "<br>".join(filter(None, [head and f"<b>{head}</b>", *rest]))
    wrapping = "pre" if max(map(len, (title, *lines))) < 90 else "pre-wrap"
    return f'<p style="white-space:{wrapping}">{body}</p>'


def button_text(text: str) -> str:
    """Return text for a menu item, tab or button, where `&` would mark a shortcut."""
    return printable(text).replace("&", "&&")
