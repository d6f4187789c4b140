"""A copy of this process that works beside it. It starts in 2 ms, where a new one takes 40."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
from collections.abc import Callable

from profviewer.system.leaving import finalizer, leave
from profviewer.system.storage import names_in


def can_fork() -> bool:
    """Tell whether a copy would be safe and have a core. It would inherit other threads' locks."""
    if sys.platform != "linux":
        return False
    return len(os.sched_getaffinity(0)) > 1 and len(names_in("/proc/self/task")) == 1


class Fork:
    """Runs `work` in a copy of this process. Only what it writes to files comes back."""

    def __init__(self, work: Callable[[], object]) -> None:
        if not (pid := os.fork()):
            status = 1
            try:
                work()
                status = 0
            finally:
                leave(status)
        self._running = [pid]
        # Also runs if this object is forgotten, or the program ends first.
        self.close = finalizer(self, _stop, self._running)

    def wait(self) -> bool:
        """Return whether the work was done. If not, doing it here will show why."""
        try:
            return os.waitpid(self._running[0], 0)[1] == 0
        except ChildProcessError:  # whoever started us has SIGCHLD ignored, so no status is kept
            return False
        finally:
            self._running.clear()


def _stop(running: list[int]) -> None:
    for pid in running:
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGTERM)  # not SIGKILL, so that it deletes its temporary files
