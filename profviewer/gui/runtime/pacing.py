"""Putting off work on the GUI thread, so that the window stays live and shows something soon."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtWidgets import QWidget

from profviewer.gui.runtime.jobs import Job, any_job_working
from profviewer.system.progress import Progress

T = TypeVar("T")
_PAINTING, _LONGEST_WAIT = 0.03, 0.6  # seconds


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
    job.after(_PAINTING, lambda: job.start(work, done))


def when_quiet(job: Job, call: Callable[[], None]) -> None:
    """Use `job` to wait until the other jobs are done and their results painted, or for a while.

    Slow work that began any sooner would compete with them for the GIL, and both would be slower.
    """
    latest = time.monotonic() + _LONGEST_WAIT

    def look(was_quiet: bool) -> None:
        is_quiet = not any_job_working()
        if (was_quiet and is_quiet) or time.monotonic() > latest:
            call()
        else:
            job.after(_PAINTING / 2, partial(look, is_quiet))

    job.after(_PAINTING / 2, partial(look, False))
