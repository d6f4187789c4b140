"""Runs planned programs at one instant, and measures what each takes.

Each has no input, a file for its output, and a session of its own, so Ctrl-C reaches only us.
"""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from profviewer.errors import ProfileError
from profviewer.record import held
from profviewer.record.plan import Plan
from profviewer.record.sampling import AttachedRecorder, can_hold, shell_status
from profviewer.system.progress import POLL_SECONDS, Progress
from profviewer.system.threads import detached

_GRACE_SECONDS = 1  # between SIGTERM and SIGKILL


class Usage(NamedTuple):
    """What one run took, with the children that it waited for."""

    status: int  # as a shell gives it
    start: float  # Unix time
    wall_ms: float
    cpu_ms: float
    peak_bytes: int


@dataclass
class Take:
    """One run of a plan, and an empty folder for its files. `measure` fills in the rest."""

    plan: Plan
    folder: Path
    pid: int | None = None
    is_held: bool = False  # if not, `pid` and the usage are the recorder's, with the program's
    warnings: tuple[str, ...] = ()

    @property
    def file(self) -> Path:
        return self.folder / f"recording{self.plan.recorder.suffix}"

    @property
    def output(self) -> Path:
        return self.folder / "output"

    @property
    def scratch(self) -> Path:
        return self.folder / "jit"


_Wait = Callable[[], Usage]


def measure(takes: Sequence[Take], cores: Collection[int], progress: Progress) -> list[Usage]:
    """Run them together, on these cores if any are given. Cancelling ends the programs."""
    spare = os.sched_getaffinity(0) - set(cores) if cores else set()
    recorders: dict[int, AttachedRecorder] = {}
    with contextlib.ExitStack() as stack:
        for at, take in enumerate(takes):
            take.scratch.mkdir()
            if recorder := _hold(take, cores, spare, stack):
                recorders[at] = recorder
        waits = [_start(take, cores) for take in takes]
        usages = _wait_for_all(takes, list(map(detached, waits)), progress)
    for at, recorder in recorders.items():
        if not any(usage.status for usage in usages):
            takes[at].warnings = recorder.warnings(0)
    return usages


def _hold(
    take: Take, cores: Collection[int], spare: Collection[int], stack: contextlib.ExitStack
) -> AttachedRecorder | None:
    """Start the program up to its first instruction, with its recorder ready."""
    if not can_hold(take.plan):
        return None
    command, environment = take.plan.command(take.scratch)
    with _on_cores(cores), _options(take, environment) as options:
        pid = held.start_held_apart(command, **options)
    if pid is None:
        return None
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(os.waitpid, pid, 0)
        on_failure.callback(os.kill, pid, signal.SIGKILL)
        with _on_cores(spare):
            recorder = AttachedRecorder(take.plan, pid, take.file)
        stack.callback(recorder.close)
        if not recorder.wait_until_ready():
            return None
        on_failure.pop_all()
    take.pid, take.is_held = pid, True
    stack.callback(_reap, pid)
    return recorder


def _reap(pid: int) -> None:
    """End a program that is still held because the other could not be started."""
    with contextlib.suppress(ChildProcessError):
        if not os.waitpid(pid, os.WNOHANG)[0]:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


def _start(take: Take, cores: Collection[int]) -> _Wait:
    start, began = time.time(), time.perf_counter()
    if take.is_held:
        assert take.pid is not None
        held.release(take.pid)
        process, noted_status = None, None
    else:
        plan = take.plan
        command, environment = plan.command(take.scratch)
        launch = plan.recorder.launch(plan.setup, take.file, command, environment)
        with _on_cores(cores), _options(take, environment) as options:
            try:
                process = subprocess.Popen(launch.words, start_new_session=True, **options)
            except OSError as error:
                raise ProfileError(f"{launch.words[0]}: cannot be run: {error.strerror}") from error
        take.pid, noted_status = process.pid, launch.status
    pid = take.pid

    def finish() -> Usage:
        _, status, used = os.wait4(pid, 0)
        wall_ms, code = 1000 * (time.perf_counter() - began), os.waitstatus_to_exitcode(status)
        if process and noted_status:
            process.returncode = code
            code = noted_status(pid) or code
        cpu_ms = 1000 * (used.ru_utime + used.ru_stime)
        return Usage(shell_status(code), start, wall_ms, cpu_ms, 1024 * used.ru_maxrss)

    return finish


def _wait_for_all(
    takes: Sequence[Take], futures: Sequence[Future[Usage]], progress: Progress
) -> list[Usage]:
    try:
        while wait(futures, POLL_SECONDS).not_done:
            progress.check()
    except BaseException:
        for number in (signal.SIGTERM, signal.SIGKILL):
            for take in takes:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    assert take.pid is not None
                    os.killpg(take.pid, number)
            wait(futures, _GRACE_SECONDS)
        raise
    return [future.result() for future in futures]


@contextlib.contextmanager
def _options(take: Take, environment: dict[str, str]) -> Iterator[dict[str, Any]]:
    with take.output.open("wb") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        yield {"cwd": take.plan.request.folder, "env": environment, **streams}


@contextlib.contextmanager
def _on_cores(cores: Collection[int]) -> Iterator[None]:
    """A process started meanwhile is confined to these. None leaves it free."""
    if not cores:
        yield
        return
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)
