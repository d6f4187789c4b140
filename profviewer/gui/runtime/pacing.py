"""Putting off work on the GUI thread, so that the window stays live and shows something soon."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtWidgets import QWidget

from profviewer.gui.runtime.jobs import Job, Stage
from profviewer.system.progress import Progress

T = TypeVar("T")
_FILLING_SECONDS = 0.06


def paint_later(widget: QWidget) -> None:
    """Let the event loop turn between filling a widget and painting it, when both are slow."""
    pause, resume = _stop_painting(widget)
    pause.after(0, resume)


def paint_when_filled(widget: QWidget) -> None:
    """Paint a new page once, if its panes are quick, rather than again as each one fills."""
    pause, resume = _stop_painting(widget)
    pause.when_quiet(Stage.PAINTING, resume, _FILLING_SECONDS)


def _stop_painting(widget: QWidget) -> tuple[Job, Callable[[], None]]:
    def resume() -> None:
        widget.setUpdatesEnabled(True)
        pause.deleteLater()

    widget.setUpdatesEnabled(False)
    pause = Job(widget)
    return pause, resume


def after_painting(job: Job, work: Callable[[Progress], T], done: Callable[[T], None]) -> None:
    """Start work that is all Python, and would fight other jobs and paintings for the GIL."""
    job.when_quiet(Stage.DETAILS, lambda: job.start(work, done))
