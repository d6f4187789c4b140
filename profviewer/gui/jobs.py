"""Background work whose results arrive on the GUI thread. The latest request wins."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

import shiboken6
from PySide6.QtCore import QCoreApplication, QObject, Qt, Signal

from profviewer.errors import ProfileError
from profviewer.progress import Cancelled, Progress

T = TypeVar("T")

_jobs: weakref.WeakSet[Job] = weakref.WeakSet()
_turns = threading.Semaphore(max(1, (os.cpu_count() or 2) - 2))
_LONGEST_QUEUE_SECONDS = 0.25


def any_job_busy() -> bool:
    """Tell whether some result has yet to be delivered; screenshots and tests wait on this."""
    return any(job.busy and shiboken6.isValid(job) for job in list(_jobs))


@contextlib.contextmanager
def _turn() -> Iterator[None]:
    # Not for ever: whoever has the turn may be waiting for a disk or a server.
    taken = _turns.acquire(timeout=_LONGEST_QUEUE_SECONDS)
    try:
        yield
    finally:
        if taken:
            _turns.release()


def _give_way() -> None:
    """Keep this thread from taking the core of the GUI thread each time it wakes."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


@dataclass
class _Request:
    work: Callable[[Progress], Any]
    done: Callable[[Any], None]
    cancel: threading.Event = field(default_factory=threading.Event)


class _Mailbox(QObject):
    """Outlives every Job, so a worker never emits from an object that is being deleted."""

    posted = Signal(object)
    _instance: _Mailbox | None = None

    @classmethod
    def get(cls) -> _Mailbox:
        if cls._instance is None or not shiboken6.isValid(cls._instance):
            cls._instance = cls(QCoreApplication.instance())
            cls._instance.posted.connect(cls._instance._open, Qt.ConnectionType.QueuedConnection)
        return cls._instance

    def post(self, call: Callable[[], None]) -> None:
        # The application may have quit while the work ran.
        if shiboken6.isValid(self):
            self.posted.emit([call])

    def _open(self, letter: list[Callable[[], None]]) -> None:
        # Taking the call out frees what it holds here, not on the worker.
        letter.pop()()


class Job(QObject):
    """Runs one piece of work at a time, and holds at most one more. Work must not touch widgets."""

    progressed = Signal(str, object)  # the phase, and a fraction or None
    failed = Signal(object)  # a ProfileError

    def __init__(self, parent: QObject, *, queued: bool = False) -> None:
        """Queued jobs take turns, so that a drag which wakes every pane leaves a core to draw."""
        super().__init__(parent)
        self._queued = queued
        self._running: _Request | None = None
        self._waiting: _Request | None = None
        _jobs.add(self)

    @property
    def busy(self) -> bool:
        return self._running is not None

    def start(
        self, work: Callable[[Progress], T], done: Callable[[T], None], *, interrupt: bool = True
    ) -> None:
        """Call `done` with the result of `work`, unless a later request replaces this one.

        Without `interrupt`, work under way is still delivered first, so that a drag which asks
        faster than answers come keeps showing some.
        """
        if interrupt:
            self.cancel()
        self._waiting = _Request(work, done)
        self._start_waiting()

    def step_through(self, steps: Iterator[None], done: Callable[[], None]) -> None:
        """Run work that needs the GUI thread, letting the event loop turn at each `yield`."""

        def step(_: None) -> None:
            if next(steps, StopIteration) is StopIteration:
                done()
            else:
                self.step_through(steps, done)

        self.start(lambda _: time.sleep(0.001), step)

    def cancel(self) -> None:
        self._waiting = None
        if self._running is not None:
            self._running.cancel.set()

    def _start_waiting(self) -> None:
        if self._running is None and self._waiting is not None:
            self._running, self._waiting = self._waiting, None
            arguments = (self._running, _Mailbox.get())
            threading.Thread(target=self._run, args=arguments, daemon=True).start()

    def _run(self, request: _Request, mailbox: _Mailbox) -> None:
        def report(phase: str, fraction: float | None) -> None:
            mailbox.post(lambda: self._wanted(request) and self.progressed.emit(phase, fraction))  # type: ignore[arg-type,func-returns-value]

        result, failure = None, None
        try:
            _give_way()
            with _turn() if self._queued else contextlib.nullcontext():
                result = request.work(Progress(report, request.cancel))
        except Cancelled:
            request.cancel.set()
        except ProfileError as error:
            failure = error
        except MemoryError:
            failure = ProfileError("there is not enough memory for this view")
        except Exception as error:  # noqa: BLE001 (reported below, and the window goes on)
            sys.excepthook(type(error), error, error.__traceback__)
            failure = ProfileError(f"internal error: {type(error).__name__}: {error}")
        mailbox.post(lambda: self._finish(request, result, failure))

    def _wanted(self, request: _Request) -> bool:
        return shiboken6.isValid(self) and not request.cancel.is_set()

    def _finish(self, request: _Request, result: Any, failure: ProfileError | None) -> None:
        self._running = None
        try:
            if self._wanted(request) and failure is None:
                request.done(result)
            elif self._wanted(request):
                self.failed.emit(failure)
        finally:
            if shiboken6.isValid(self):
                self._start_waiting()
