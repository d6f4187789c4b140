"""The threads that jobs run on, kept out of the way of the GUI thread."""

from __future__ import annotations

import contextlib
import os
import queue
import sys
import threading
from collections.abc import Callable, Iterator

_MOST_IDLE = 8
_NICENESS = 5  # any more, and a build running beside us would starve the workers
_LONGEST_QUEUE_SECONDS = 0.4

_tasks: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
_turns = threading.Semaphore(max(1, (os.cpu_count() or 2) - 2))
_lock = threading.Lock()
_idle = 0


def submit(task: Callable[[], None]) -> None:
    """Run a task at once, however many others are running.

    Starting a thread waits until it has had a core, so each worker starts its own successor. The
    threads of a ThreadPoolExecutor are started by the caller, and would hold up the program's exit.
    """
    _tasks.put(task)
    _keep_one_idle()


@contextlib.contextmanager
def turn() -> Iterator[None]:
    """Wait for one of the cores that drawing can spare."""
    # Not for ever: whoever has the turn may be waiting for a disk or a server.
    taken = _turns.acquire(timeout=_LONGEST_QUEUE_SECONDS)
    try:
        yield
    finally:
        if taken:
            _turns.release()


def _keep_one_idle(taken: int = 0) -> None:
    global _idle
    with _lock:
        _idle -= taken
        if _idle:
            return
        _idle = 1
    threading.Thread(target=_serve, name="worker", daemon=True).start()


def _serve() -> None:
    global _idle
    _give_way()
    while True:
        task = _tasks.get()
        _keep_one_idle(taken=1)
        task()
        del task  # it may hold a closed tab's profile
        with _lock:
            if _idle >= _MOST_IDLE:
                return
            _idle += 1


def _give_way() -> None:
    """Let the GUI thread have a core whenever it wants one. Only Linux ranks threads like this."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
            own = os.getpriority(os.PRIO_PROCESS, os.getpid())
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), own + _NICENESS)
