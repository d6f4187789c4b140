"""Background work whose results arrive on the GUI thread. The latest request wins."""

from __future__ import annotations

import collections
import contextlib
import enum
import math
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from dataclasses import field
from functools import partial
from typing import Any, TypeVar

import shiboken6
from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, QTimer, Signal

from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.gui.runtime import workers
from profviewer.gui.runtime.single import of_application
from profviewer.system.progress import Cancelled, Progress

T = TypeVar("T")

_DELIVERY_SECONDS = 0.001
_LONGEST_WAIT = 0.6


def any_job_busy() -> bool:
    """Tell whether some result has yet to be delivered, anywhere in the application."""
    return any(map(shiboken6.isValid, _Dispatcher.get().busy_jobs))


class Stage(enum.IntEnum):
    """The order of the slow work that fills a page.

    Threads that run Python at once are slower than one after another, and slow each painting.
    """

    TREE = enum.auto()  # with its symbols
    PAINTING = enum.auto()  # the page, for the first time
    LISTING = enum.auto()  # the first source and assembly
    GRAPHS = enum.auto()  # of the timeline
    SYMBOLS = enum.auto()  # the window's own, after those of a head start
    DETAILS = enum.auto()  # syntax colours, hot loops, a big profile's whole tree
    KEEPING = enum.auto()  # copying builds into the cache


@frozen(eq=False)
class _JobRequest:
    work: Callable[[Progress], Any] | float  # or seconds to wait
    done: Callable[[Any], None]
    stage: Stage | None = None  # of a wait that ends once the other jobs are done
    cancel: threading.Event = field(default_factory=threading.Event)


class _Dispatcher(QObject):
    """Delivers the results of all jobs to the GUI thread, and knows which jobs are busy.

    It belongs to the application, so a worker never emits from an object that is being deleted.
    Results that arrive together are spread over turns of the event loop, so that input gets in
    between one pane's update and the next one's.
    """

    posted = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.busy_jobs: weakref.WeakSet[Job] = weakref.WeakSet()
        self._calls: collections.deque[Callable[[], object]] = collections.deque()
        self._rest = QTimer(self, singleShot=True, interval=0)
        for signal in (self.posted, self._rest.timeout):
            signal.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @classmethod
    def get(cls) -> _Dispatcher:
        return of_application(cls)

    def post(self, call: Callable[[], object]) -> None:
        # The application may have quit while the work ran.
        if shiboken6.isValid(self):
            self._calls.append(call)
            self.posted.emit()

    def _deliver(self) -> None:
        if self._rest.isActive():
            return
        if not self._calls:
            self._end_a_wait()
            return
        end = time.monotonic() + _DELIVERY_SECONDS
        try:
            while self._calls and time.monotonic() < end:
                self._rest.start()  # now too, in case the call runs an event loop of its own
                self._calls.popleft()()
        finally:
            self._rest.start()

    def _end_a_wait(self) -> None:
        jobs = [job for job in self.busy_jobs if shiboken6.isValid(job)]
        waiting = {job: job.stage for job in jobs if job.stage}
        if waiting and not any(job.working for job in jobs):
            # Paintings have a low priority, so one may still be due.
            QCoreApplication.sendPostedEvents(None, QEvent.Type.UpdateRequest)
            min(waiting, key=waiting.__getitem__).end_pause()
            self._rest.start()


class Job(QObject):
    """Runs one piece of work at a time, and holds at most one more. Work must not touch widgets."""

    progressed = Signal(str, object)  # the phase, and a fraction or None
    failed = Signal(object)  # a ProfileError

    def __init__(self, parent: QObject, *, queued: bool = False) -> None:
        """Only a few `queued` jobs run at once, which leaves a core for painting during a drag."""
        super().__init__(parent)
        self._queued = queued
        self._running: _JobRequest | None = None
        self._waiting: _JobRequest | None = None
        self._dispatcher = _Dispatcher.get()

    @property
    def busy(self) -> bool:
        return self._running is not None

    @property
    def working(self) -> bool:
        """Whether a busy job does more than let time pass."""
        return self._running is None or callable(self._running.work) or not self._running.work

    @property
    def stage(self) -> Stage | None:
        return self._running.stage if self._running else None

    def start(
        self, work: Callable[[Progress], T], done: Callable[[T], None], *, interrupt: bool = True
    ) -> None:
        """Call `done` with the result of `work`, unless a later request replaces this one.

        Without `interrupt`, work under way is still delivered first, so that a drag which asks
        faster than answers come keeps showing some.
        """
        if interrupt:
            self.cancel()
        self._waiting = _JobRequest(work, done)
        self._start_waiting()

    def after(self, seconds: float, call: Callable[[], None]) -> None:
        """Like `start`, with a pause for work."""
        self.cancel()
        self._waiting = _JobRequest(seconds, lambda _: call())
        self._start_waiting()

    def when_quiet(
        self, stage: Stage, call: Callable[[], None], longest: float = _LONGEST_WAIT
    ) -> None:
        """Like `after`, but only until other jobs and earlier stages are done and painted."""
        self.cancel()
        self._waiting = _JobRequest(longest, lambda _: call(), stage)
        self._start_waiting()

    def end_pause(self) -> None:
        if (request := self._running) is not None and not callable(request.work):
            self._dispatcher.post(partial(self._finish, request, None, None))

    def step_through(self, steps: Iterator[None], done: Callable[[], None]) -> None:
        """Run work that needs the GUI thread, letting the event loop turn at each `yield`."""

        def step() -> None:
            if next(steps, StopIteration) is StopIteration:
                done()
            else:
                self.step_through(steps, done)

        self.after(0, step)

    def cancel(self) -> None:
        self._waiting = None
        if self._running is not None:
            self._running.cancel.set()
            self.end_pause()

    def _start_waiting(self) -> None:
        if self._running is not None or self._waiting is None:
            return
        request, dispatcher = self._waiting, self._dispatcher
        self._running, self._waiting = request, None
        dispatcher.busy_jobs.add(self)
        if callable(request.work):
            workers.submit(partial(self._run, request, request.work))
        else:
            finish = partial(self._finish, request, None, None)
            QTimer.singleShot(math.ceil(1000 * request.work), self, lambda: dispatcher.post(finish))
            if request.stage:
                dispatcher.post(lambda: None)  # all may be quiet already

    def _run(self, request: _JobRequest, work: Callable[[Progress], Any]) -> None:
        dispatcher = self._dispatcher

        def report(phase: str, fraction: float | None) -> None:
            dispatcher.post(lambda: self._wanted(request) and self.progressed.emit(phase, fraction))  # type: ignore[func-returns-value]

        result, failure = None, None
        try:
            with workers.turn() if self._queued else contextlib.nullcontext():
                result = work(Progress(report, request.cancel))
        except Cancelled:
            request.cancel.set()
        except ProfileError as error:
            failure = error
        except MemoryError:
            failure = ProfileError("there is not enough memory for this view")
        except Exception as error:  # noqa: BLE001 (reported below, and the window goes on)
            sys.excepthook(type(error), error, error.__traceback__)
            failure = ProfileError(f"internal error: {type(error).__name__}: {error}")
        dispatcher.post(lambda: self._finish(request, result, failure))

    def _wanted(self, request: _JobRequest) -> bool:
        return shiboken6.isValid(self) and not request.cancel.is_set()

    def _finish(self, request: _JobRequest, result: Any, failure: ProfileError | None) -> None:
        if request is not self._running:  # a pause that was ended early
            return
        self._running = None
        try:
            if self._wanted(request) and failure is None:
                request.done(result)
            elif self._wanted(request):
                self.failed.emit(failure)
        finally:
            # Only now, since `done` may be slow work that turns the event loop.
            if self._running is None:
                self._dispatcher.busy_jobs.discard(self)
            if shiboken6.isValid(self):
                self._start_waiting()
