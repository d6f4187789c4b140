"""Syntax colours. Each keeps 4.5:1 contrast over any heat, a selection and a mark."""

from __future__ import annotations

import functools

from PySide6.QtGui import QColor

from profviewer.gui.widgets.theme import theme

# Light, then dark.
STYLES = {
    "keyword": ("#7a1fa8", "#e0b4ff"),
    "type": ("#005a66", "#7fdbe0"),
    "function": ("#17469e", "#a5caff"),
    "string": ("#1a5e20", "#a6df9c"),
    "number": ("#96300b", "#ffbe94"),
    "comment": ("#4d5660", "#b8bec9"),
    "register": ("#005a66", "#7fdbe0"),
    "link": ("#0847b0", "#a5caff"),
}


def syntax_color(style: str) -> QColor:
    """Return the colour of a style, or of a text colour of the theme: `text`, `dim`, `slower`…"""
    current = theme()
    return _color(style, current.dark) if style in STYLES else current.ink(style)


@functools.cache
def _color(style: str, dark: bool) -> QColor:
    return QColor(STYLES[style][dark])
