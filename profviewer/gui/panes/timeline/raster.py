"""Painting per-pixel values into RGBA arrays, which any thread may do."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor

from profviewer.model.table import Floats, Ints

Pixels = NDArray[np.uint8]
"""Rows, columns, and red, green, blue and alpha."""

Rgba = tuple[float, float, float, float]


def rgba(color: QColor, opacity: float = 1.0) -> Rgba:
    return color.redF(), color.greenF(), color.blueF(), color.alphaF() * opacity


def blank(height: int, width: int) -> Pixels:
    return np.zeros((height, width, 4), np.uint8)


def layers(bands: Sequence[tuple[Floats, Floats, Rgba]], height: int, width: int) -> Pixels:
    """Fill between each band's bottom and top, given in pixels above the floor for each column.

    The bands must not overlap. Edges within a pixel are smoothed.
    """
    total = np.zeros((4, height, width), np.float32)
    floor = np.arange(height - 1, -1, -1, dtype=np.float32)[:, None]
    for bottom, top, (*color, alpha) in bands:
        low, high = (np.nan_to_num(edge).astype(np.float32) for edge in (bottom, top))
        cover = (np.clip(high - floor, 0, 1) - np.clip(low - floor, 0, 1)) * alpha
        for channel, strength in zip(total, (*color, 1.0), strict=True):
            channel += cover * strength
    np.divide(total[:3], total[3], out=total[:3], where=total[3] > 0)
    return np.ascontiguousarray((np.clip(total, 0, 1) * 255 + 0.5).transpose(1, 2, 0), np.uint8)


def stripes(which: Ints, colors: Sequence[Rgba], height: int) -> Pixels:
    """Fill each column with the colour that it names; NONE leaves it clear."""
    palette = (np.array([*colors, (0, 0, 0, 0)]) * 255 + 0.5).astype(np.uint8)
    return np.repeat(palette[which][None], height, axis=0)


def overlay(below: Pixels, above: Pixels) -> Pixels:
    """Keep the more opaque of each pair of pixels."""
    return np.where(above[..., 3:] >= np.maximum(below[..., 3:], 1), above, below)
