"""Drawing the window into a picture once its work is done."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer, QCoreApplication, QEvent, QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.gui.app import main_window
from profviewer.gui.runtime.jobs import any_job_busy
from profviewer.gui.settings.store import Settings, use_settings
from profviewer.gui.start.launch import Launch
from profviewer.workspace.filters import Filters
from profviewer.workspace.options import OpenOptions

if TYPE_CHECKING:
    from profviewer.gui.page.tab import Tab

# Longer than any pause between one pane's result and the work that it sets off.
_QUIET_SECONDS = 0.15


@frozen()
class Shot:
    """What a screenshot shows, and at what size."""

    size: tuple[int, int]
    theme: str
    view: str | None = None
    function: str | None = None


def take(launch: Launch, options: OpenOptions, filters: Filters | None, shot: Shot) -> bytes:
    """Return a PNG file's bytes. The user's settings are neither read nor written."""
    blank = Settings(None)
    blank.set("appearance.theme", shot.theme)
    use_settings(blank)
    window = main_window(options)
    try:
        if QApplication.platformName() != "offscreen":
            window.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        window.setFixedSize(*shot.size)
        window.open(launch, filters)
        window.show()
        (tab,) = window.tabs
        _finish(window, tab)
        if shot.view is not None:
            tab.show_view(shot.view)
            _finish(window, tab)
        if shot.function is not None:
            tab.select_function(shot.function)
            _finish(window, tab)
        buffer = QBuffer()
        window.grab().save(buffer, "PNG")
        return bytes(buffer.data().data())
    finally:
        window.close()
        window.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        use_settings(None)


def _finish(window: QWidget, tab: Tab) -> None:
    settle()
    # Painting is when some panes learn their size, and ask for what fits it.
    window.grab()
    settle()
    if tab.error:
        raise ProfileError(tab.error)


def settle() -> None:
    """Run the event loop until no background work is left."""
    loop, timer, busy_at = QEventLoop(), QTimer(), time.monotonic()

    def look() -> None:
        nonlocal busy_at
        if any_job_busy():
            busy_at = time.monotonic()
        elif time.monotonic() - busy_at > _QUIET_SECONDS:
            loop.quit()

    timer.timeout.connect(look)
    timer.start(5)
    loop.exec()
    timer.stop()
