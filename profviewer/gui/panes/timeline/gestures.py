"""The mouse on the timeline."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QHelpEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip

from profviewer.analysis.timeline.tracks import SAMPLED_KINDS, Kind, Track
from profviewer.gui.commands.menus import popup_menu
from profviewer.gui.panes.timeline.actions import TrackActions, select_range, slide_range
from profviewer.gui.panes.timeline.canvas import Canvas
from profviewer.gui.panes.timeline.commands import TimelineTarget, commands_at
from profviewer.gui.widgets.amounts import amount_text
from profviewer.gui.widgets.labels import tooltip
from profviewer.model.metric import Metric

_GRIP = 4  # pixels from an edge of the range within which a drag moves that edge
_LEAST_DRAG = 3
_CLEAR_OF_POINTER = QPoint(6, 6)
_Type, _Cursor, _Modifier = QEvent.Type, Qt.CursorShape, Qt.KeyboardModifier


class Gestures(QObject):
    def __init__(self, canvas: Canvas, actions: TrackActions) -> None:
        super().__init__(canvas)
        self._canvas, self._actions, self._controller = canvas, actions, canvas.controller
        self._pressed: QPointF | None = None
        self._drag: Callable[[QPointF], None] | None = None
        self._handlers: dict[QEvent.Type, Callable[..., None]] = {
            _Type.MouseButtonPress: self._press,
            _Type.MouseButtonDblClick: self._double_click,
            _Type.MouseMove: self._move,
            _Type.MouseButtonRelease: self._release,
            _Type.Leave: self._leave,
            _Type.Wheel: self._wheel,
            _Type.ToolTip: self._help,
            _Type.ContextMenu: self._context_menu,
        }
        canvas.viewport().setMouseTracking(True)
        canvas.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if handler := self._handlers.get(event.type()):
            handler(event)
        return handler is not None

    def tooltip_at(self, position: QPointF) -> str:
        canvas = self._canvas
        if found := canvas.picture_at(position):
            return found[0].tooltip(found[1])
        row = canvas.row_at(position.y())
        return "" if row is None else self._describe(canvas.rows[row])

    def _describe(self, track: Track) -> str:
        profile = self._controller.session.profile
        threads = [profile.threads[index] for index in track.threads]
        lines = [f"Process: {track.process} ({track.pid})" if track.process else ""]
        if len(threads) == 1:
            lines.append(f"Thread: {threads[0].name} ({threads[0].tid})")
        elif threads:
            lines = [f"{len(threads):,} threads"]
        if track.kind in SAMPLED_KINDS:
            totals: dict[Metric, float] = {}
            for table in (table for thread in threads for table in thread.sampled):
                totals[table.metric] = totals.get(table.metric, 0) + table.total_weight()
            lines += [amount_text(total, metric) for metric, total in totals.items()]
        elif track.kind is Kind.COUNTER:
            lines[1:] = [profile.counters[track.counter].description]
        return tooltip(track.label, *lines)

    def _press(self, event: QMouseEvent) -> None:
        self._canvas.setProperty("keyboard", False)
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._drag = event.position(), None
        else:
            event.ignore()  # the side buttons are the window's

    def _double_click(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._in_range(event.position().x()):
            self._controller.zoom_to_range()
        else:
            self._press(event)

    def _move(self, event: QMouseEvent) -> None:
        canvas, position = self._canvas, event.position()
        canvas.hover = position.x() if position.x() >= canvas.plot.left() else None
        if self._pressed is None:
            canvas.viewport().setCursor(self._cursor(position))
            if QToolTip.isVisible():
                self._show_tooltip(position)
        elif self._drag is None and (position - self._pressed).manhattanLength() >= _LEAST_DRAG:
            self._drag = self._choose_drag(self._pressed, position)
        if self._drag is not None:
            canvas.hover = None
            self._drag(position)
        canvas.viewport().update()

    def _release(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or self._pressed is None:
            event.ignore()
            return
        canvas, pressed, dragged = self._canvas, self._pressed, self._drag is not None
        target, self._pressed, self._drag, canvas.drop_row = canvas.drop_row, None, None, None
        if not dragged:
            self._click(pressed, event.modifiers())
        elif target is not None:
            self._actions.move(canvas.rows[canvas.current], canvas.rows[target])
        self._controller.commit()
        canvas.viewport().update()

    def _click(self, position: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        canvas, controller = self._canvas, self._controller
        toggle = bool(modifiers & _Modifier.ControlModifier)
        extend = bool(modifiers & _Modifier.ShiftModifier)
        row, found = canvas.row_at(position.y()), canvas.picture_at(position)
        on_graph = position.x() >= canvas.plot.left() and not toggle and not extend
        if on_graph and not self._in_range(position.x()):
            controller.update(range=None, record=False)
        marker = found[0].marker(found[1]) if found and on_graph else None
        if marker is not None and marker.span:
            select_range(controller, marker.span, record=False)
        if row is None:
            return
        canvas.current, track = row, canvas.rows[row]
        # Picking a sample of one of several selected threads keeps them all.
        if not on_graph or not set(track.threads) <= set(controller.query.threads):
            self._actions.select(track, toggle=toggle, extend=extend)
        if on_graph:
            canvas.time_cursor = canvas.time_at(position.x())
            if track.kind in SAMPLED_KINDS and marker is None:
                self._actions.select_sample(track, canvas.time_cursor)

    def _choose_drag(self, start: QPointF, now: QPointF) -> Callable[[QPointF], None] | None:
        canvas, controller = self._canvas, self._controller
        if start.x() < canvas.plot.left() - _GRIP * (self._edge(start.x()) is not None):
            if (row := canvas.row_at(start.y())) is None or abs(now.y() - start.y()) < 6:
                return None
            canvas.current = row
            return self._drag_track
        if abs(now.x() - start.x()) < _LEAST_DRAG:
            return None
        selected, edge, anchor = controller.query.range, self._edge(start.x()), start.x()
        if selected and edge is None and self._on_handle(start):
            began = canvas.time_at(anchor)
            return lambda at: slide_range(controller, selected, canvas.time_at(at.x()) - began)
        fixed = selected[1 - edge] if selected and edge is not None else canvas.time_at(anchor)
        return lambda at: select_range(controller, (fixed, canvas.time_at(at.x())), record=False)

    def _drag_track(self, position: QPointF) -> None:
        canvas = self._canvas
        beyond = min(position.y() - canvas.plot.top(), 0) + max(position.y() - canvas.height(), 0)
        canvas.scrollbar.setValue(canvas.scrollbar.value() + int(beyond))
        canvas.drop_row = canvas.row_at(
            min(max(position.y(), canvas.plot.top()), canvas.height() - 1)
        )

    def _edge(self, x: float) -> int | None:
        """Return which end of the selected range is within reach."""
        distances = [
            abs(self._canvas.x_of(time) - x) for time in self._controller.query.range or ()
        ]
        return distances.index(min(distances)) if min(distances, default=99) <= _GRIP else None

    def _in_range(self, x: float) -> bool:
        selected, canvas = self._controller.query.range, self._canvas
        return selected is not None and canvas.x_of(selected[0]) <= x <= canvas.x_of(selected[1])

    def _on_handle(self, position: QPointF) -> bool:
        return position.y() < self._canvas.plot.top() and self._in_range(position.x())

    def _cursor(self, position: QPointF) -> Qt.CursorShape:
        if self._edge(position.x()) is not None:
            return _Cursor.SizeHorCursor
        return _Cursor.OpenHandCursor if self._on_handle(position) else _Cursor.ArrowCursor

    def _leave(self, _: QEvent) -> None:
        self._canvas.hover = None
        self._canvas.viewport().update()

    def _wheel(self, event: QWheelEvent) -> None:
        QApplication.sendEvent(self._canvas.scrollbar, event)

    def _help(self, event: QHelpEvent) -> None:
        self._show_tooltip(QPointF(event.pos()))

    def _show_tooltip(self, position: QPointF) -> None:
        viewport = self._canvas.viewport()
        at = viewport.mapToGlobal(position.toPoint()) + _CLEAR_OF_POINTER
        QToolTip.showText(at, self.tooltip_at(position), viewport)

    def _context_menu(self, event: QContextMenuEvent) -> None:
        canvas, position = self._canvas, QPointF(event.pos())
        row, found = canvas.row_at(position.y()), canvas.picture_at(position)
        track = None if row is None else canvas.rows[row]
        marker = found[0].marker(found[1]) if found else None
        target = TimelineTarget(self._actions, track, marker.span if marker else None)
        popup_menu(canvas, commands_at(target), event.globalPos())
