"""Progress reports and cancellation for long work."""

from __future__ import annotations

from collections.abc import Callable
from threading import Event

POLL_SECONDS = 0.05
"""How long work that waits may go without checking whether it was cancelled."""


class Cancelled(BaseException):
    """The user gave up on the work. Not an Exception, so no error handler mistakes it for one."""


class Progress:
    """Reports the progress of long work, and cancels it. The work calls it between steps."""

    def __init__(
        self,
        report: Callable[[str, float | None], None] | None = None,
        cancel: Event | None = None,
        outer: Progress | None = None,
    ) -> None:
        """Cancelling `outer` cancels this too."""
        self._report = report
        self._cancel = cancel
        self._outer = outer

    def __call__(self, phase: str, fraction: float | None = None) -> None:
        """Report a phase, and how much of it is done if that is known. May raise Cancelled."""
        self.check()
        if self._report is not None:
            self._report(phase, fraction)

    def check(self) -> None:
        if self._outer is not None:
            self._outer.check()
        if self._cancel is not None and self._cancel.is_set():
            raise Cancelled


SILENT = Progress()
