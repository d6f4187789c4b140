"""Putting off work on the GUI thread, so that the window stays live and shows something soon."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtWidgets import QWidget

from profviewer.gui.runtime.jobs import Job, Stage
from profviewer.system.progress import Progress

T = TypeVar("T")


def paint_later(widget: QWidget) -> None:
    """Let the event loop turn between filling a widget and painting it, when both are slow."""

    def resume() -> None:
        widget.setUpdatesEnabled(True)
        pause.deleteLater()

    widget.setUpdatesEnabled(False)
    pause = Job(widget)
    pause.after(0, resume)


def after_painting(job: Job, work: Callable[[Progress], T], done: Callable[[T], None]) -> None:
    """Start work that is all Python, and would fight other jobs and paintings for the GIL."""
    job.when_quiet(Stage.DETAILS, lambda: job.start(work, done))
