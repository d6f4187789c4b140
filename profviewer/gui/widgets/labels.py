"""Showing a profile's text in Qt, which would otherwise read it as HTML or as a shortcut."""

from __future__ import annotations

import html
from collections.abc import Iterable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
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


def sections_html(
    sections: Mapping[str, Iterable[tuple[str, str]]], label_color: QColor, spacing: int
) -> str:
    """Return a table of labelled values under bold headings, all escaped."""
    rows: list[str] = []
    for title, pairs in sections.items():
        gap, heading = 12 if rows else 0, html.escape(title)
        rows.append(f'<tr><td colspan="2" style="padding-top:{gap}px"><b>{heading}</b></td></tr>')
        rows += (
            f'<tr><td style="color:{label_color.name()}; white-space:pre; padding-right:14px">'
            f"{html.escape(label)}</td><td>{html.escape(value)}</td></tr>"
            for label, value in pairs
        )
    return f'<table cellspacing="{spacing}">{"".join(rows)}</table>'
