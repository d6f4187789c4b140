"""Colours and fonts, in light and dark. Read `theme()` when painting; it changes live."""

from __future__ import annotations

import functools

from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from profviewer.frozen import frozen

_CATEGORIES = {
    "yellow": "#ffe129",
    "orange": "#ff9400",
    "green": "#12bc00",
    "lightgreen": "#30e60b",
    "blue": "#0060df",
    "lightblue": "#45a1ff",
    "purple": "#6200a4",
    "magenta": "#ed00b5",
    "red": "#d70022",
    "lightred": "#99a4000f",
    "brown": "#a44900",
    "grey": "#b1b1b3",
    "darkgrey": "#737373",
    "transparent": "#00000000",
    # For owners: the user's code stands out, and the standard library recedes.
    "jade": "#3cc47e",
    "slate": "#8aa0c4",
    "violet": "#a37af0",
    "gold": "#e6c029",
    "cyan": "#22b8d6",
    "rose": "#f279a6",
    "lime": "#b3c92e",
}
_DARK_CATEGORIES = {"yellow": "#be9b00", "purple": "#8a00eb", "green": "#058b00", "grey": "#7c7c85"}


@frozen(eq=False)
class Theme:
    """Every text colour keeps 4.5:1 contrast on `base`, `window`, `selection` and any heat."""

    dark: bool
    window: QColor  # bars and headers
    base: QColor  # behind content
    stripe: QColor
    border: QColor
    text: QColor
    dim: QColor  # secondary text
    accent: QColor  # links, focus, the selected range's edges
    selection: QColor  # behind selected rows, whose text keeps its colour
    linked: QColor  # behind rows that belong to a selection in another pane
    match: QColor  # behind search matches
    warning: QColor  # behind banners
    hot: QColor  # heat bars
    slower: QColor
    faster: QColor

    def ink(self, style: str) -> QColor:
        """Return the text colour of a style: "text", "dim", "slower" or "faster"."""
        inks = {"text": self.text, "dim": self.dim, "slower": self.slower, "faster": self.faster}
        return inks[style]

    def category(self, color: str) -> QColor:
        """Return the colour of a category, given its name in the profile; unknown is grey."""
        return _category(color if color in _CATEGORIES else "grey", self.dark)

    def heat(self, share: float) -> QColor:
        """Return the background of a row with this share (0 to 1) of the hottest row's weight."""
        strength = 0.06 + 0.94 * min(abs(share), 1.0) ** 0.7 if share else 0.0
        return blend(self.base, self.hot, strength * (0.3 if self.dark else 0.5))


def _theme(dark: bool, colors: str) -> Theme:
    return Theme(dark, *(QColor("#" + color) for color in colors.split()))


# fmt: off
# In the order of the fields.
LIGHT = _theme(False, "f3f4f6 ffffff f8f9fb d3d7de 16181d 535a66 0a5bd3 cfe2ff e9f1fd fff0a8 fff4d6 f5a623 d55e00 0072b2")  # noqa: E501
DARK = _theme(True,   "26282e 1b1d21 202227 3b3f47 e8eaee b3b9c4 7db4ff 23436e 212f44 55490f 453a14 f0a020 ff9a57 56b4e9")  # noqa: E501
# fmt: on

_current = LIGHT


def theme() -> Theme:
    return _current


def apply_theme(dark: bool) -> None:
    """Restyle the application. Widgets that cache colours should watch for PaletteChange."""
    global _current
    _current = t = DARK if dark else LIGHT
    role, palette = QPalette.ColorRole, QPalette(t.window, t.window)
    for color, roles in (
        (t.base, (role.Base, role.ToolTipBase)),
        (t.stripe, (role.AlternateBase,)),
        (
            t.text,
            (role.Text, role.WindowText, role.ButtonText, role.ToolTipText, role.HighlightedText),
        ),
        (t.dim, (role.PlaceholderText,)),
        (t.selection, (role.Highlight,)),
        (t.accent, (role.Link, role.LinkVisited, role.Accent)),
        (t.border, (role.Mid,)),
    ):
        for each in roles:
            palette.setColor(each, color)
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, blend(t.window, t.text, 0.45))
    QApplication.setPalette(palette)


def blend(start: QColor, end: QColor, share: float) -> QColor:
    return QColor.fromRgb(_mixed(start.rgb(), end.rgb(), share))


@functools.lru_cache(1024)
def _mixed(start: int, end: int, share: float) -> int:
    pairs = zip(start.to_bytes(4), end.to_bytes(4), strict=True)
    return int.from_bytes(bytes(min(max(round(a + (b - a) * share), 0), 255) for a, b in pairs))


def code_font() -> QFont:
    """Return the fixed-width font, at the application's current text size."""
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setFamilies([font.family(), "DejaVu Sans Mono", "Menlo", "Consolas"])
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPointSizeF(QApplication.font().pointSizeF())
    return font


@functools.cache
def _category(name: str, dark: bool) -> QColor:
    return QColor((_DARK_CATEGORIES.get(name) if dark else None) or _CATEGORIES[name])
