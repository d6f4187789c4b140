"""Collecting garbage on the GUI thread only, in short steps, and giving memory back."""

from __future__ import annotations

import gc

from PySide6.QtCore import QCoreApplication, QObject, QTimer

from profviewer.gui.runtime.jobs import any_job_busy
from profviewer.system.heap import trim_soon

_TICK_MS = 200
_YOUNG_OBJECTS = 2000
_TICKS_BETWEEN_FULL = 100
_IDLE_TICKS_BEFORE_TRIM = 25


class Collector(QObject):
    """Python's own collector runs on any thread, and could destroy a widget from a worker."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._ticks = self._idle_ticks = 0
        gc.disable()
        timer = QTimer(self)
        timer.timeout.connect(self._step)
        timer.start(_TICK_MS)

    def _step(self) -> None:
        # A worker may hold millions of short-lived objects, which would all be walked.
        if any_job_busy():
            self._idle_ticks = 0
            return
        self._ticks, self._idle_ticks = self._ticks + 1, self._idle_ticks + 1
        if self._idle_ticks == _IDLE_TICKS_BEFORE_TRIM:
            trim_soon()
        young, middle, old = gc.get_count()
        if old and self._ticks > _TICKS_BETWEEN_FULL:
            self._ticks = 0
            gc.collect()
        elif young > _YOUNG_OBJECTS:
            gc.collect(1 if middle > 4 else 0)


def release_soon() -> None:
    """Free a closed tab's profile, once Qt has deleted its widgets and its workers have stopped."""
    if (app := QCoreApplication.instance()) is not None:
        for delay in (50, 2000):
            QTimer.singleShot(delay, app, _release)


def _release() -> None:
    gc.collect()
    trim_soon()
