"""Box colours, as arrays of 0xRRGGBB."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np
from PySide6.QtGui import QColor

from profviewer.gui.widgets.theme import Theme, blend
from profviewer.model.profile import Category
from profviewer.model.table import Ints

_SHADES = 7
_BLACK, _WHITE = QColor("black"), QColor("white")


def packed(color: QColor) -> int:
    return color.rgb() & 0xFFFFFF


def pack_channels(colors: Ints) -> Ints:
    """Accept rows of red, green and blue as well as packed colours."""
    colors = np.asarray(colors).astype(np.int64)
    return colors & 0xFFFFFF if colors.ndim == 1 else colors[:, :3] @ np.array([1 << 16, 1 << 8, 1])


def category_colors(
    categories: Sequence[Category], category: Ints, func: Ints, theme: Theme
) -> Ints:
    """Return the categories' colours, in a shade that varies with the function."""
    table = np.array([_shades(each.color, theme) for each in categories])
    return table[category, func * 2 % _SHADES]


def faded(colors: Ints, theme: Theme) -> Ints:
    shifts = np.array([16, 8, 0])
    channels, base = colors[:, None] >> shifts & 0xFF, packed(theme.base) >> shifts & 0xFF
    return pack_channels(channels * 0.45 + base * 0.55)


def match_color(theme: Theme) -> int:
    return 0xB03A9C if theme.dark else 0xFF8AE2


def merged_color(theme: Theme) -> int:
    return packed(blend(theme.base, theme.dim, 0.2))


@functools.lru_cache(maxsize=4096)
def ink(background: int) -> QColor:
    """Return black or white, whichever contrasts more; that is never less than 4.5:1."""
    channels = ((background >> shift & 0xFF) / 255 for shift in (16, 8, 0))
    red, green, blue = (
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels
    )
    return _BLACK if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.1791 else _WHITE


@functools.cache
def _shades(name: str, theme: Theme) -> list[int]:
    color = theme.category(name)
    strength = color.alphaF()
    if not strength:
        color, strength = theme.border, 0.6
    # Colours far from the background are thinned more, so that all boxes take the same ink.
    if theme.dark:
        low, high = (0.42, 0.64) if ink(packed(color)) is _BLACK else (0.55, 0.8)
    else:
        low, high = (0.42, 0.78) if ink(packed(color)) is _BLACK else (0.28, 0.46)
    hue, saturation, value = color.hsvHueF(), color.hsvSaturationF(), color.valueF()
    shades = []
    for shade in range(_SHADES):
        # Too little to be mistaken for another category: yellow and orange are 17° apart.
        turn = (shade * 3 % _SHADES / (_SHADES - 1) - 0.6) * 7 / 360
        turned = QColor.fromHsvF((hue + turn) % 1, saturation, value) if hue >= 0 else color
        share = low + (high - low) * shade / (_SHADES - 1)
        shades.append(packed(blend(theme.base, turned, share * strength)))
    return shades
