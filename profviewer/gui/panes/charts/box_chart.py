"""A chart of call nodes that lays out what is in sight on a worker, and has a selection."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Signal
from PySide6.QtGui import (
    QAccessible,
    QAccessibleEvent,
    QContextMenuEvent,
    QPainter,
    QPen,
    QPixmap,
    QShowEvent,
)
from PySide6.QtWidgets import QWidget

from profviewer.analysis.charts.boxes import (
    Box,
    Boxes,
    BoxLayout,
    Window,
    step_sideways,
    step_vertically,
)
from profviewer.frozen import frozen
from profviewer.gui.commands.command import BoundCommand, Command
from profviewer.gui.panes.charts.colors import merged_color
from profviewer.gui.panes.charts.painting import Scene, box_rect, draw_scene, is_vector
from profviewer.gui.panes.charts.viewport import ChartViewport, Geometry
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.widgets.theme import theme
from profviewer.model.table import NONE, Ints
from profviewer.system.progress import Progress

_SPARE_ROWS, _SPARE_WIDTH = 4, 0.25
_FAR_ROWS = 500


@frozen(eq=False)
class ChartContent:
    """What a chart shows. Contents with the same `nodes` number their nodes alike."""

    nodes: object
    layout: BoxLayout
    colors: Callable[[Ints], Ints]  # of nodes; runs on a worker
    label: Callable[[int], str]
    tooltip: Callable[[Box], str]
    upward: bool = False


class BoxChart(ChartViewport):
    """Draws call nodes as boxes, which the mouse and the arrow keys select."""

    selected = Signal(int)  # the user has chosen this node
    activated = Signal(int)  # and wants its code
    fills_selection = True  # or else the selected box keeps its colour, and is only outlined

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.content: ChartContent | None = None
        self.shown: ChartContent | None = None  # what `scene` came from; it stays until replaced
        self.scene: Scene | None = None
        self.node = NONE
        self.cursor_box: Box | None = None  # the selected node's box that the keys start from
        self.job, self._cursor_job = Job(self), Job(self)
        self._cursor_job.failed.connect(self.job.failed)
        self._hovered: Box | None = None
        self._steps: deque[str] = deque()
        self._stepping = self._reveal = False
        self._asked: tuple[ChartContent, Window, object] | None = None
        self._picture: tuple[object, QPixmap] | None = None

    def set_content(self, content: ChartContent) -> None:
        if self.content is None or content.nodes is not self.content.nodes:
            self.node = NONE
            self.job.cancel()
        self.content = content
        self.view_changed()
        self._find_cursor()

    def select(self, node: int, *, reveal: bool = True) -> None:
        """Mark a node as selected, without a signal."""
        if node != self.node:
            self.node, self._reveal = node, reveal
            self._find_cursor()
            self.viewport().update()

    def box_at(self, point: QPointF) -> Box | None:
        geometry = self.chart_geometry()
        if self.scene is None or not geometry.area.contains(point):
            return None
        position = geometry.position_at(point.x())
        return self.scene.boxes.at(geometry.row_at(point.y()), position, geometry.pixel)

    def zoom_to_selection(self) -> None:
        if (box := self.cursor_box) is not None:
            self.move_to(max(box.left, self.extent[0]), min(box.right, self.extent[1]))
            self.reveal_row(box.row)

    def export_drawing(self) -> Callable[[QPainter], None]:
        scene, geometry, font = self.scene, self.chart_geometry(), self.font()
        node = self.node if self._current() and self.fills_selection else NONE

        def draw(painter: QPainter) -> None:
            painter.setFont(font)
            if scene is not None:
                draw_scene(painter, scene, geometry, node)

        return draw

    # Layout

    def view_changed(self) -> None:
        content, geometry = self.content, self.chart_geometry()
        if content is None or not self.isVisible():
            return
        # A little more than is in sight, so that a pan has something to show at once.
        spare, rows = (geometry.end - geometry.start) * _SPARE_WIDTH, geometry.rows
        rows = range(max(rows.start - _SPARE_ROWS, 0), rows.stop + _SPARE_ROWS)
        window = Window(geometry.start - spare, geometry.end + spare, rows, geometry.pixel)
        before, self._asked = self._asked, (content, window, theme())
        if self._asked == before:
            return

        def work(progress: Progress) -> tuple[ChartContent, int, Scene]:
            boxes = content.layout.boxes(window, progress)
            return content, content.layout.row_count, _scene(content, boxes)

        far = before is not None and abs(before[1].rows.start - rows.start) > _FAR_ROWS
        self.job.start(work, self._show, interrupt=far)

    def _show(self, result: tuple[ChartContent, int, Scene]) -> None:
        self.shown, rows, self.scene = result
        self._hovered = None
        self.set_rows(rows, upward=self.shown.upward)
        self._reveal_cursor()
        self.viewport().update()

    def _current(self) -> bool:
        """Tell whether the boxes on screen have the content's node numbers."""
        return bool(self.shown and self.content and self.shown.nodes is self.content.nodes)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.view_changed()

    # Selection

    def _find_cursor(self) -> None:
        content, node, span = self.content, self.node, self.span
        self._cursor_job.cancel()
        self._steps.clear()
        self.cursor_box, self._stepping = None, False
        if content is not None and node != NONE:
            self._stepping = True
            self._cursor_job.start(lambda _: content.layout.find(node, *span), self._cursor_found)

    def _cursor_found(self, box: Box | None) -> None:
        self.cursor_box, self._stepping = box, False
        self._reveal_cursor()
        self._take_step()

    def _reveal_cursor(self, *, however_narrow: bool = False) -> None:
        box = self.cursor_box
        if self._reveal and box is not None and self.shown is self.content:
            self._reveal = False
            # Scrolling to a box too narrow to draw would show only blank rows.
            if box.right - box.left < self.chart_geometry().pixel and not however_narrow:
                return
            # A wide margin keeps the box's callees in sight too.
            self.reveal_row(box.row, margin=5)
            start, end = self.span
            if box.right <= start or box.left >= end:
                width = end - start
                left = box.left - max(width - (box.right - box.left), 0) / 2
                self.move_to(left, left + width)

    def _choose(self, box: Box) -> None:
        self._cursor_job.cancel()
        self.node, self.cursor_box, self._stepping = box.node, box, False
        self.viewport().update()
        if self.content is not None:
            self.setAccessibleDescription(self.content.label(box.node))
            QAccessible.updateAccessibility(QAccessibleEvent(self, QAccessible.Event.Selection))
        self.selected.emit(box.node)

    def _take_step(self) -> None:
        """Run queued keys in order, since each starts from where the one before ends."""
        while self._steps and not self._stepping and self.content is not None:
            key = self._steps.popleft()
            if key == "z":
                self.zoom_to_selection()
            elif key == "Enter":
                if self.node != NONE:
                    self.activated.emit(self.node)
            else:
                self._stepping = True
                self._cursor_job.start(self._step(self.content, key), self._stepped)

    def _step(self, content: ChartContent, key: str) -> Callable[[Progress], Box | None]:
        layout, cursor, node = content.layout, self.cursor_box, self.node
        extent, geometry = self.extent, self.chart_geometry()

        def work(_: Progress) -> Box | None:
            box = cursor
            if box and (box.right <= geometry.start or box.left >= geometry.end):
                box = layout.find(node, geometry.start, geometry.end)
            if box is None:
                above = Box(geometry.rows.start - 1, geometry.start, geometry.end, NONE)
                below = above._replace(row=above.row + 1)
                return step_vertically(layout, above, 1) or step_vertically(layout, below, 1)
            if key in ("Left", "Right"):
                direction = 1 if key == "Right" else -1
                return step_sideways(layout, box, direction, extent, geometry.pixel)
            return step_vertically(layout, box, 1 if (key == "Up") == content.upward else -1)

        return work

    def _stepped(self, box: Box | None) -> None:
        self._stepping = False
        if box is not None:
            self._choose(box)
            self._reveal = True
            self._reveal_cursor(however_narrow=True)
        self._take_step()

    def key_commands(self) -> list[BoundCommand]:
        keys = ("Up", "Down", "Left", "Right", "Enter", "z")
        return [*super().key_commands(), *(Command("", k, partial(self._queue, k)) for k in keys)]

    def _queue(self, key: str) -> None:
        self._steps.append(key)
        self._take_step()

    def zoom_anchor(self) -> float:
        box, (start, end) = self.cursor_box, self.span
        if box is None or box.right <= start or box.left >= end:
            return super().zoom_anchor()
        # The point that keeps the box's share of the space on either side, so that it fills
        # the window in the end.
        before, after = max(box.left - start, 0), max(end - box.right, 0)
        share = before / (before + after) if before + after else 0.5
        return start + share * (end - start)

    def hovered(self, point: QPointF | None) -> str:
        box = None if point is None else self.box_at(point)
        if box != self._hovered:
            self._hovered = box
            self.viewport().update()
        # A tooltip would wait for the worker, which may be adding nodes to an inverted tree.
        return self.shown.tooltip(box) if box and self.shown and not self.job.busy else ""

    def clicked(self, point: QPointF) -> None:
        self._choose_at(point)

    def double_clicked(self, point: QPointF) -> None:
        if self._choose_at(point):
            self.activated.emit(self.node)
        elif (box := self.box_at(point)) is not None and box.node == NONE:
            self.move_to(box.left, box.right)

    def viewportEvent(self, event: QEvent) -> bool:
        # Select the box under the pointer, so that the pane's menu acts on it.
        if isinstance(event, QContextMenuEvent) and event.reason() == event.Reason.Mouse:
            self._choose_at(QPointF(event.pos()))
        return super().viewportEvent(event)

    def _choose_at(self, point: QPointF) -> bool:
        box = self.box_at(point)
        if box is None or box.node == NONE or not self._current():
            return False
        self._steps.clear()
        self._reveal = False
        self._choose(box)
        return True

    # Painting

    def draw(self, painter: QPainter, geometry: Geometry) -> None:
        if is_vector(painter):
            self.export_drawing()(painter)
            return
        ratio = painter.device().devicePixelRatioF()
        key = (self.scene, geometry, self.node, self._current(), theme(), ratio, self.font())
        # Hovering repaints often, and changes only an outline.
        if self._picture is None or self._picture[0] != key:
            picture = QPixmap(self.viewport().size() * ratio)
            picture.setDevicePixelRatio(ratio)
            picture.fill(theme().base)
            with QPainter(picture) as into:
                self.export_drawing()(into)
            self._picture = (key, picture)
        painter.drawPixmap(0, 0, self._picture[1])
        painter.setClipRect(geometry.area)
        for box in (self._hovered, self.cursor_box if self.hasFocus() else None):
            if box is not None and box.right > geometry.start and box.left < geometry.end:
                painter.setPen(QPen(theme().text, 1))
                painter.drawRect(box_rect(box, geometry).adjusted(0, -0.5, 0, 0))


def _scene(content: ChartContent, boxes: Boxes) -> Scene:
    colors = np.full(len(boxes), merged_color(theme()), np.int64)
    if (real := boxes.node != NONE).any():
        colors[real] = content.colors(boxes.node[real])
    return Scene(boxes, colors, content.label, "narrower calls")
