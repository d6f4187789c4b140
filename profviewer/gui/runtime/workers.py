"""The threads that jobs run on, kept out of the way of the GUI thread.

They must import no module with Qt classes. PySide looks up a QObject's type in a table without
holding the GIL. Such an import changes that table, and now and then crashes a painting.
"""

from __future__ import annotations

import contextlib
import os
import queue
import threading
from collections.abc import Callable, Iterator

from profviewer.system.priority import get_gil_last, give_way

_MOST_IDLE = 8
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
    """Wait until few enough queued jobs are running that painting has a core."""
    # With a time-out, since a running job may be waiting for a disk or a server.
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
    give_way(threading.get_native_id())
    get_gil_last()
    while True:
        task = _tasks.get()
        _keep_one_idle(taken=1)
        task()
        del task  # it may hold a closed tab's profile
        with _lock:
            if _idle >= _MOST_IDLE:
                return
            _idle += 1
