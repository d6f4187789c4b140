"""Drawing laid-out boxes. Nothing here touches a widget, so an export can run it on a worker."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPaintEngine, QPainter

from profviewer.analysis.charts.boxes import Box, Boxes
from profviewer.frozen import frozen
from profviewer.gui.panes.charts.colors import ink, packed
from profviewer.gui.panes.charts.viewport import Geometry
from profviewer.gui.widgets.names import fitted_name
from profviewer.gui.widgets.table.painting import LEFT
from profviewer.gui.widgets.theme import theme
from profviewer.model.table import NONE, Floats, Ints

_PADDING = 3
_GAP_FROM = 4  # narrower boxes get no gap, which would wash their colour out
_LETTERS_FROM = 4
_MOST_LABELS = 900


@frozen(eq=False)
class Scene:
    """The boxes in sight, with their colours and labels."""

    boxes: Boxes
    colors: Ints
    label: Callable[[int], str]  # of a node
    merged: str = ""  # the label of a box without a node


def is_vector(painter: QPainter) -> bool:
    return painter.paintEngine().type() != QPaintEngine.Type.Raster


def box_rect(box: Box, geometry: Geometry) -> QRectF:
    left = max(geometry.x_of(box.left), geometry.area.left())
    right = min(geometry.x_of(box.right), geometry.area.right())
    return QRectF(left, geometry.y_of(box.row), max(right - left - 1, 1), geometry.row_height - 1)


def draw_scene(painter: QPainter, scene: Scene, geometry: Geometry, selected: int) -> None:
    """Draw boxes that may have been laid out for an earlier window."""
    boxes, rows = scene.boxes, geometry.rows
    seen = (boxes.row >= rows.start) & (boxes.row < rows.stop)
    seen &= (boxes.right > geometry.start) & (boxes.left < geometry.end)
    boxes, colors = boxes.take(seen), scene.colors[seen]
    if not len(boxes):
        return
    if selected != NONE:
        colors = np.where(boxes.node == selected, packed(theme().accent), colors)
    area = geometry.area
    left = np.maximum(geometry.x_of(boxes.left), area.left())
    right = np.minimum(geometry.x_of(boxes.right), area.right())
    painter.save()
    painter.setClipRect(area)
    fill = _fill_shapes if is_vector(painter) else _fill_pixels
    fill(painter, geometry, boxes.row, left, right, colors)
    on_screen = Boxes(boxes.row, left, right, boxes.node)
    _draw_labels(painter, geometry, Scene(on_screen, colors, scene.label, scene.merged))
    painter.restore()


def draw_ruler(
    painter: QPainter,
    geometry: Geometry,
    zero: float,
    step: float,
    label: Callable[[float, float, float], str],
    height: float,
    tick: tuple[float, QColor],
) -> None:
    """Draw times from `zero`. `label` is like `tick_label`, and `tick` a length and a colour."""
    width, start, end = geometry.area.right(), geometry.start - zero, geometry.end - zero
    painter.fillRect(QRectF(0, height, width, 1), theme().border)
    painter.setPen(theme().dim)
    for number in range(math.ceil(start / step), math.floor(end / step) + 1):
        x, text = round(geometry.x_of(zero + number * step)), label(number * step, step, end)
        painter.fillRect(QRectF(x, 3, 1, tick[0]), tick[1])
        if x + 4 + painter.fontMetrics().horizontalAdvance(text) <= width:
            painter.drawText(QRectF(x + 4, 0, width, height), LEFT, text)


def _fill_pixels(
    painter: QPainter, geometry: Geometry, row: Ints, left: Floats, right: Floats, colors: Ints
) -> None:
    """Make each row one line of an image, so that the cost does not depend on how many boxes."""
    ratio, rows = painter.device().devicePixelRatioF(), geometry.rows
    width = math.ceil(geometry.area.right() * ratio) + 1
    start, stop = np.rint(left * ratio).astype(np.intp), np.rint(right * ratio).astype(np.intp)
    stop -= (right - left >= _GAP_FROM) * max(round(ratio), 1)
    line = (row - rows.start) * width
    # Alternately the start of a box and of the gap after it. A box has at least one pixel,
    # unless the next starts there too.
    start, stop = start + line, np.maximum(stop, start + 1) + line
    np.minimum(stop[:-1], start[1:], out=stop[:-1])
    edges = np.concatenate([[0], np.column_stack([start, stop]).ravel(), [len(rows) * width]])
    runs = np.zeros(len(edges) - 1, np.uint32)
    runs[1::2] = colors | 0xFF000000
    pixels = np.repeat(runs, np.diff(np.maximum.accumulate(edges)))
    image = QImage(pixels.data, width, len(rows), QImage.Format.Format_ARGB32_Premultiplied)
    for each in range(row.item(0), row.item(-1) + 1):
        target = QRectF(0, geometry.y_of(each), width / ratio, geometry.row_height - 1)
        painter.drawImage(target, image, QRectF(0, each - rows.start, width, 1))


def _fill_shapes(
    painter: QPainter, geometry: Geometry, row: Ints, left: Floats, right: Floats, colors: Ints
) -> None:
    width = np.maximum(right - left - (right - left >= _GAP_FROM), 1).round(2)
    shapes: dict[int, list[QRectF]] = {}
    for each, x, across, color in zip(
        row.tolist(), left.round(2).tolist(), width.tolist(), colors.tolist(), strict=True
    ):
        shape = QRectF(x, geometry.y_of(each), across, geometry.row_height - 1)
        shapes.setdefault(color, []).append(shape)
    painter.setPen(Qt.PenStyle.NoPen)
    for color, alike in shapes.items():
        painter.setBrush(QColor(color))
        for start in range(0, len(alike), 256):
            painter.drawRects(alike[start : start + 256])


def _draw_labels(painter: QPainter, geometry: Geometry, scene: Scene) -> None:
    boxes, metrics = scene.boxes, QFontMetricsF(painter.font())
    room = boxes.right - boxes.left - 2 * _PADDING
    least = np.where(
        boxes.node == NONE,
        metrics.horizontalAdvance(scene.merged) + 1,
        _LETTERS_FROM * metrics.averageCharWidth(),
    )
    wide = np.flatnonzero(room >= least)
    wide = wide[np.argsort(-room[wide], kind="stable")[:_MOST_LABELS]]
    baseline = round((geometry.row_height - 1 - metrics.height()) / 2 + metrics.ascent())
    tops = {row: geometry.y_of(row) + baseline for row in geometry.rows}
    pen = None
    columns = (boxes.row, boxes.left, room, boxes.node, scene.colors)
    for row, left, space, node, color in zip(*(c[wide].tolist() for c in columns), strict=True):
        if (wanted := ink(color)) is not pen:
            painter.setPen(pen := wanted)
        name = scene.merged if node == NONE else scene.label(node)
        text = fitted_name(metrics, name, math.ceil(space))
        painter.drawText(QPointF(round(left) + _PADDING, tops[row]), text)
