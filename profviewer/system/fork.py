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
        # A pipe tells of the end sooner than the exit does, which first frees all memory.
        self._done, tell = os.pipe()
        if not (pid := os.fork()):
            try:
                work()
                os.write(tell, b"1")
            finally:
                leave(0)
        os.close(tell)
        self.pid, self._running = pid, [pid]
        # Also runs if this object is forgotten, or the program ends first.
        self.close = finalizer(self, _stop, self._running, self._done)

    def wait(self) -> bool:
        """Return whether the work was done. If not, doing it here will show why."""
        is_done = os.read(self._done, 1) == b"1"
        self._running.clear()
        return is_done


def _stop(running: list[int], pipe: int) -> None:
    os.close(pipe)
    for pid in running:
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGTERM)  # not SIGKILL, so that it deletes its temporary files
