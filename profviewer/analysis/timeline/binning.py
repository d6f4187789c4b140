"""Reducing any number of intervals to one value for each pixel, in linear time."""

from __future__ import annotations

import numpy as np

from profviewer.analysis.query import TimeRange
from profviewer.model.table import Floats, Ints


def to_pixels(times: Floats, span: TimeRange, width: int) -> Floats:
    return (times - span[0]) * (width / ((span[1] - span[0]) or 1.0))


def mean_heights(
    left: Floats, right: Floats, height: Floats, band: Ints, bands: int, width: int
) -> Floats:
    """Return the mean height of each band in each pixel, given boxes whose edges are in pixels."""
    left, right = np.clip(left, 0, width), np.clip(right, 0, width)
    size = width + 2
    # A box adds its height from its left edge on, and takes it back from its right edge on. An
    # edge inside a pixel shares that step between the pixel and the next.
    steps = np.zeros(bands * size)
    for edge, step in ((left, height), (right, -height)):
        pixel = edge.astype(np.int64)
        later = step * (edge - pixel)
        pixel += band * size
        steps += np.bincount(pixel, step - later, len(steps))
        steps[1:] += np.bincount(pixel, later, len(steps))[:-1]
    return np.cumsum(steps.reshape(bands, size), axis=1)[:, :width].round(9)


def topmost(left: Floats, right: Floats, width: int) -> Ints:
    """Return, for each pixel, the last of the intervals that touch it, or NONE."""
    inside = np.flatnonzero((right >= 0) & (left < width))
    first = np.clip(left[inside], 0, width - 1).astype(np.int64)
    last = np.maximum(np.ceil(np.clip(right[inside], 0, width)).astype(np.int64) - 1, first)
    # Two blocks of a power of two cover any interval; blocks then hand down to their halves.
    level = np.frexp(last - first + 1)[1].astype(np.int64) - 1
    blocks = np.full((width.bit_length(), width), -1, np.int64)
    for start in (first, last + 1 - (1 << level)):
        np.maximum.at(blocks.reshape(-1), level * width + start, inside)
    for upper in range(len(blocks) - 1, 0, -1):
        half, lower = 1 << (upper - 1), blocks[upper - 1]
        np.maximum(lower, blocks[upper], out=lower)
        np.maximum(lower[half:], blocks[upper, :-half], out=lower[half:])
    return blocks[0]


def extremes(edges: Floats, values: Floats, width: int) -> tuple[Floats, Floats]:
    """Return each pixel's lowest and highest value; NaN where there is none.

    `values[i]` holds from `edges[i]` to `edges[i + 1]`, in pixels. No spike is lost.
    """
    if not len(values):
        return np.full(width, np.nan), np.full(width, np.nan)
    pixels = np.arange(width)
    first = np.clip(edges.searchsorted(pixels, side="right") - 1, 0, len(values) - 1)
    last = np.clip(edges.searchsorted(pixels + 1) - 1, 0, len(values) - 1)
    outside = (pixels + 1 <= edges[0]) | (pixels > edges[-1])
    used = values[: max(last[-1], first[-1]) + 1]
    low = np.fmin(np.fmin.reduceat(used, first), values[last])
    high = np.fmax(np.fmax.reduceat(used, first), values[last])
    return np.where(outside, np.nan, low), np.where(outside, np.nan, high)
