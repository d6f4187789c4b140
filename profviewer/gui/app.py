"""The application object, and running the window in it."""

from __future__ import annotations

import gc
import importlib
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QMessageLogContext, QtMsgType, Signal, qInstallMessageHandler
from PySide6.QtGui import QFileOpenEvent, QFontDatabase, QIcon
from PySide6.QtWidgets import QApplication

from profviewer.errors import ProfileError
from profviewer.gui.runtime.jobs import Job, Stage
from profviewer.gui.runtime.memory import Collector
from profviewer.gui.settings.store import settings
from profviewer.gui.start.launch import Launch
from profviewer.gui.start.request import Request
from profviewer.gui.start.system import NO_FONTS
from profviewer.gui.widgets.appearance import appearance
from profviewer.system.heap import keep_one_heap
from profviewer.system.leaving import leave
from profviewer.system.paths import resource_path
from profviewer.system.priority import get_gil_first
from profviewer.workspace.options import OpenOptions

if TYPE_CHECKING:
    from profviewer.gui.shell.main import MainWindow
    from profviewer.workspace.filters import Filters

# `setStyle` would have PySide make QStyle and its hundreds of constants, for 7 ms.
_ARGUMENTS = ["profviewer", "-style", "Fusion"]


class _MacApplication(QApplication):
    """The Finder sends files as events, not as arguments."""

    file_opened = Signal(object)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.file_opened.emit(Launch((Path(event.file()),)))
            return True
        return super().event(event)


def application() -> QApplication:
    """Return the application, made and styled if need be."""
    app = QApplication.instance()
    if not isinstance(app, QApplication):
        keep_one_heap()
        get_gil_first()
        qInstallMessageHandler(_report)
        app = (_MacApplication if sys.platform == "darwin" else QApplication)(_ARGUMENTS)
        app.setApplicationName("profviewer")
        app.setDesktopFileName("profviewer")
        app.setWindowIcon(QIcon(str(resource_path("icons", "profviewer.svg"))))
        Collector(app)
        # Imports are faster now that Python's collector is off.
        importlib.import_module("profviewer.gui.shell.main")
        # Later collections skip all that exists now, which makes them several times shorter.
        gc.freeze()
    if not QFontDatabase.families():
        raise ProfileError(NO_FONTS)
    appearance().apply()
    return app


def main_window(options: OpenOptions) -> MainWindow:
    application()
    from profviewer.gui.shell.main import MainWindow

    return MainWindow(options)


def run_window(
    launch: Launch,
    requests: Sequence[Request],
    options: OpenOptions,
    filters: Filters | None,
    address: str | None,
) -> int:
    """Show the window until it is closed. `requests` are the launch's files that are loading."""
    app, window = application(), main_window(options)
    if address is not None:
        Job(window).when_quiet(Stage.DETAILS, lambda: _listen(address, window))
    if isinstance(app, _MacApplication):
        app.file_opened.connect(window.receive)
    if launch.base:
        window.add_comparison(launch, filters, requests)
    else:
        for each in requests:
            window.add_file(each, filters)
        loading = {each.path for each in requests}
        window.open(Launch(tuple(path for path in launch.files if path not in loading)), filters)
    window.show()
    # The collector's timer lets Python notice the signal.
    signal.signal(signal.SIGINT, lambda *_: window.close())
    status = app.exec()
    settings().save()
    return status


def _listen(address: str, window: MainWindow) -> None:
    from profviewer.gui.shell.listener import Listener

    Listener(address, window).launched.connect(window.receive)


def _report(kind: QtMsgType, _: QMessageLogContext, message: str) -> None:
    if kind != QtMsgType.QtDebugMsg and not message.startswith("This plugin does not support"):
        print(message, file=sys.stderr)
    if message.startswith("The X11 connection broke"):
        leave(2)  # Qt would exit with 1, which means a regression
