"""The keyboard on the timeline."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QToolTip

from profviewer.analysis.timeline.tracks import SAMPLED_KINDS
from profviewer.gui.commands.keys import command_for
from profviewer.gui.commands.menus import popup_menu
from profviewer.gui.panes.timeline.actions import TrackActions, select_range
from profviewer.gui.panes.timeline.canvas import Canvas
from profviewer.gui.panes.timeline.commands import STEPS, TimelineTarget, commands_at

MOVEMENT_KEYS = [
    ("↑ ↓", "Select the track above or below; with Shift, several"),
    ("Ctrl+↑ ↓, Ctrl+Enter", "Go to a track without selecting it; add or remove it"),
    ("← →, Home, End", "Move the time cursor; with Ctrl, by one pixel"),
    ("Shift+← →", "Select a range, or move its edge"),
    ("Space", "Select the sample or marker at the cursor"),
    ("Alt+↑ ↓", "Move the track"),
]

_Key, _Modifier = Qt.Key, Qt.KeyboardModifier


class Keys(QObject):
    def __init__(self, canvas: Canvas, actions: TrackActions) -> None:
        super().__init__(canvas)
        self._canvas, self._actions, self._controller = canvas, actions, canvas.controller
        canvas.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self._canvas.setProperty("keyboard", True)
            self._canvas.viewport().update()
        elif kind == QEvent.Type.ContextMenu:
            self._open_menu()
            return True
        if not isinstance(event, QKeyEvent) or not self._canvas.rows:
            return False
        action = self._action(event)
        # Accepting the override keeps the window's shortcuts from taking these keys.
        event.setAccepted(action is not None)
        if action is not None and kind == QEvent.Type.KeyPress:
            self._canvas.setProperty("keyboard", True)
            action()
            self._canvas.viewport().update()
        elif kind == QEvent.Type.KeyRelease and not event.isAutoRepeat():
            self._controller.commit()
        return action is not None or kind != QEvent.Type.ShortcutOverride

    def _action(self, event: QKeyEvent) -> Callable[[], object] | None:
        key, held = event.key(), event.modifiers()
        shift, control, alt = (
            bool(held & each)
            for each in (_Modifier.ShiftModifier, _Modifier.ControlModifier, _Modifier.AltModifier)
        )
        canvas, actions = self._canvas, self._actions
        page = max(len(canvas.rows_on_screen()) - 1, 1)
        rows = {_Key.Key_Up: -1, _Key.Key_Down: 1, _Key.Key_PageUp: -page, _Key.Key_PageDown: page}
        steps = {_Key.Key_Left: -1, _Key.Key_Right: 1, _Key.Key_Home: -1e9, _Key.Key_End: 1e9}
        track = canvas.rows[canvas.current]
        if key in rows and not (control and abs(rows[_Key(key)]) > 1):
            count = rows[_Key(key)]
            return (
                partial(self._reorder, count) if alt else partial(self._go, count, shift, control)
            )
        if alt:
            return None
        if key in steps:
            pixels = steps[_Key(key)] * (1 if control else canvas.plot.width() / STEPS)
            return partial(self._move_cursor, pixels, shift)
        # Enter too, since macOS keeps Command+Space for itself.
        if key == _Key.Key_Space or (control and key in (_Key.Key_Return, _Key.Key_Enter)):
            return partial(actions.select, track, toggle=True) if control else self._pick
        plain = not (control or shift)
        if command := command_for(event, commands_at(TimelineTarget(actions, track))):
            return command.run
        return self._pick if key in (_Key.Key_Return, _Key.Key_Enter) and plain else None

    def _go(self, count: int, extend: bool, only_focus: bool) -> None:
        canvas = self._canvas
        canvas.current = min(max(canvas.current + count, 0), len(canvas.rows) - 1)
        track = canvas.rows[canvas.current]
        canvas.setAccessibleDescription(f"{track.label} {track.detail}")
        canvas.scroll_to(canvas.current)
        if not only_focus and track.kind in SAMPLED_KINDS:
            self._actions.select(track, extend=extend)

    def _reorder(self, direction: int) -> None:
        canvas = self._canvas
        track = canvas.rows[canvas.current]
        beyond = (
            canvas.rows[: canvas.current][::-1]
            if direction < 0
            else canvas.rows[canvas.current + 1 :]
        )
        target = next((t for t in beyond if (t.pid == track.pid) != track.leads), None)
        if target is not None:
            self._actions.move(track, target)
            canvas.scroll_to(canvas.current)

    def _cursor(self) -> float:
        (start, end), time = self._controller.zoomed_range, self._canvas.time_cursor
        return start if time is None else min(max(time, start), end)

    def _move_cursor(self, pixels: float, extend: bool) -> None:
        canvas, selected, old = self._canvas, self._controller.query.range, self._cursor()
        if extend and selected and old not in selected:
            old = selected[1]
        canvas.time_cursor = canvas.time_at(canvas.x_of(old) + pixels)
        if extend:
            fixed = selected[old == selected[0]] if selected else old
            select_range(self._controller, (fixed, canvas.time_cursor), record=False)
        elif found := canvas.picture_at(self._position()):
            at = canvas.viewport().mapToGlobal(self._position().toPoint())
            QToolTip.showText(at, found[0].tooltip(found[1]), canvas.viewport())

    def _position(self) -> QPointF:
        canvas = self._canvas
        return QPointF(canvas.x_of(self._cursor()), canvas.row_rect(canvas.current).center().y())

    def _pick(self) -> None:
        canvas = self._canvas
        track, found = canvas.rows[canvas.current], canvas.picture_at(self._position())
        if not track.threads or not set(track.threads) <= set(self._controller.query.threads):
            self._actions.select(track)
        if track.kind in SAMPLED_KINDS:
            self._actions.select_sample(track, self._cursor())
        elif found and (marker := found[0].marker(found[1])) and marker.span:
            select_range(self._controller, marker.span)

    def _open_menu(self) -> None:
        canvas = self._canvas
        if canvas.rows:
            target = TimelineTarget(self._actions, canvas.rows[canvas.current])
            corner = canvas.row_rect(canvas.current).bottomLeft().toPoint()
            popup_menu(canvas, commands_at(target), canvas.mapToGlobal(corner))
