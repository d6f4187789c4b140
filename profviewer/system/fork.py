"""A copy of this process that works beside it. It starts in 2 ms, where a new one takes 40."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
from collections.abc import Callable

from profviewer.system.leaving import finalizer, leave
from profviewer.system.storage import names_in

_DONE = b"done"  # with no line end, so that no message is taken for it
_BATCH_BYTES, _PIPE_BYTES = 4 << 10, 1 << 20


def can_fork() -> bool:
    """Tell whether a copy would be safe and have a core. It would inherit other threads' locks."""
    if sys.platform != "linux":
        return False
    return len(os.sched_getaffinity(0)) > 1 and len(names_in("/proc/self/task")) == 1


class Fork:
    """Runs `work(send)` in a copy of this process. `send` takes a line of text for `wait`."""

    def __init__(self, work: Callable[[Callable[[str], object]], object]) -> None:
        import fcntl  # which Windows lacks

        self._pipe, end = os.pipe()
        with contextlib.suppress(OSError):  # with less room, the copy may have to wait
            fcntl.fcntl(end, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        if not (pid := os.fork()):
            try:
                os.close(self._pipe)
                with open(end, "wb", _BATCH_BYTES) as lines:
                    work(lambda line: lines.write(f"{line}\n".encode()))
                    # This tells of the end sooner than the exit does, which first frees all memory.
                    lines.write(_DONE)
            finally:
                leave(0)
        os.close(end)
        self.pid, self._running = pid, [pid]
        # Also runs if this object is forgotten, or the program ends first.
        self.close = finalizer(self, _stop, self._running, self._pipe)

    def wait(self, receive: Callable[[list[str]], object]) -> bool:
        """Return whether the work was done. If not, doing it here will show why."""
        rest = b""
        while piece := os.read(self._pipe, _PIPE_BYTES):
            whole, _, rest = (rest + piece).rpartition(b"\n")
            receive(whole.decode().splitlines())
        self._running.clear()
        return rest == _DONE


def _stop(running: list[int], pipe: int) -> None:
    os.close(pipe)
    for pid in running:
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGTERM)  # not SIGKILL, so that it deletes its temporary files
