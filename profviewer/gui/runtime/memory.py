"""Collecting garbage on the GUI thread only, in short steps, and giving memory back."""

from __future__ import annotations

import gc

from PySide6.QtCore import QCoreApplication, QObject, QTimer

from profviewer.gui.runtime.jobs import any_job_busy
from profviewer.system.heap import trim_soon

_IDLE_MS, _BUSY_MS = 200, 25
_YOUNG_OBJECTS = 2000
_TICKS_BETWEEN_FULL = 100
_IDLE_TICKS_BEFORE_TRIM = 25


class Collector(QObject):
    """Python's own collector runs on any thread, and could destroy a widget from a worker."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._ticks = self._idle_ticks = 0
        gc.disable()
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._step)
        self._timer.start(_IDLE_MS)

    def _step(self) -> None:
        # A collection walks all objects made since the last, and jobs make a million a second.
        is_busy = any_job_busy()
        self._timer.setInterval(_BUSY_MS if is_busy else _IDLE_MS)
        self._ticks += not is_busy
        self._idle_ticks = 0 if is_busy else self._idle_ticks + 1
        if self._idle_ticks == _IDLE_TICKS_BEFORE_TRIM:
            trim_soon()
        young, _, old = gc.get_count()
        if old and not is_busy and self._ticks > _TICKS_BETWEEN_FULL:
            self._ticks = 0
            gc.collect()
        elif young > _YOUNG_OBJECTS:
            gc.collect(1)


def release_soon() -> None:
    """Free a closed tab's profile, once Qt has deleted its widgets and its workers have stopped."""
    if (app := QCoreApplication.instance()) is not None:
        for delay in (50, 2000):
            QTimer.singleShot(delay, app, _release)


def _release() -> None:
    gc.collect()
    trim_soon()
