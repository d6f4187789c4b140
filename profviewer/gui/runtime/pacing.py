"""Putting off work on the GUI thread, so that the window stays live and shows something soon."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from profviewer.gui.runtime.jobs import Job, any_job_busy
from profviewer.system.progress import Progress

T = TypeVar("T")
_WAIT_MS, _MOST_WAITS = 30, 20


def paint_later(widget: QWidget) -> None:
    """Let the event loop turn between filling a widget and painting it, when both are slow."""

    def resume() -> None:
        widget.setUpdatesEnabled(True)
        pause.deleteLater()

    widget.setUpdatesEnabled(False)
    pause = Job(widget)
    pause.after(0, resume)


def after_painting(job: Job, work: Callable[[Progress], T], done: Callable[[T], None]) -> None:
    """Start work that is all Python, and would fight a painting that is due for the GIL."""
    job.after(_WAIT_MS / 1000, lambda: job.start(work, done))


def when_drawn(page: QWidget, call: Callable[[], object], waits: int = _MOST_WAITS) -> None:
    """Start slow work once the page's first picture is up, unless it has been closed by then.

    Any sooner, the work and the painting would compete for the GIL, and both would be slower.
    """

    def look() -> None:
        if waits and any_job_busy():
            when_drawn(page, call, waits - 1)
        elif page.isVisibleTo(page.parentWidget() or page):
            call()

    QTimer.singleShot(_WAIT_MS, page, look)


def when_quiet(job: Job, call: Callable[[], None], waits: int = _MOST_WAITS) -> None:
    """Use `job` to wait until the other jobs are done and their results painted, or for a while."""

    def look() -> None:
        if waits and any_job_busy():
            when_quiet(job, call, waits - 1)
        else:
            job.after(_WAIT_MS / 1000, call)

    job.after(_WAIT_MS / 1000, look)
