"""Importing pyqtgraph while the window is live.

It takes as long as all else that the first picture needs, so the timeline's graphs come second.
"""

from __future__ import annotations

import builtins
import time
from typing import Any

from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import QCoreApplication, QObject, Signal

from profviewer.gui.runtime.jobs import Job, Stage
from profviewer.gui.runtime.single import of_application

_SLICE_SECONDS, _LONGEST_WAIT = 0.004, 0.5


class Plotting(QObject):
    """Tells when pyqtgraph can be imported at no cost. Get it from `plotting()`."""

    loaded = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_loaded = self._has_begun = False
        self._job = Job(self)

    def load_soon(self) -> None:
        self._job.after(0, self._load)

    def load_when_quiet(self) -> None:
        if not self._job.busy:
            self._job.when_quiet(Stage.GRAPHS, self._load, _LONGEST_WAIT)

    def _load(self) -> None:
        if not self._has_begun:
            self._has_begun = True
            _import_pyqtgraph()
            self.is_loaded = True
            self.loaded.emit()


def plotting() -> Plotting:
    return of_application(Plotting)


def _import_pyqtgraph() -> None:
    """Turn the event loop between its modules: a worker may not import them (see `workers`)."""
    plain_import, due = builtins.__import__, 0.0

    def turn() -> None:
        nonlocal due
        if time.monotonic() > due:
            QCoreApplication.processEvents()
            due = time.monotonic() + _SLICE_SECONDS

    def turn_and_import(name: str, globals: Any = None, *rest: Any, **named: Any) -> Any:
        if globals and globals.get("__name__", "").startswith("pyqtgraph"):
            turn()
        return plain_import(name, globals, *rest, **named)

    # PySide makes each class on first use, and pyqtgraph's first module uses them all.
    for module in (QtCore, QtGui, QtWidgets):
        for name in dir(module):
            getattr(module, name)
            turn()
    builtins.__import__ = turn_and_import
    try:
        import pyqtgraph  # noqa: F401
    finally:
        builtins.__import__ = plain_import
