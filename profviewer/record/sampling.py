"""Runs the recorder of a plan, until the program ends."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from profviewer.errors import ProfileError
from profviewer.record import held
from profviewer.record.control import Control
from profviewer.record.plan import Plan
from profviewer.record.processes import blocking, is_running, program_under
from profviewer.record.recorders.base import RecorderLaunch, complaint
from profviewer.record.signals import Signals
from profviewer.system.progress import POLL_SECONDS
from profviewer.system.storage import status_of

_START_SECONDS = 5  # for which a signal waits for a program to take it
_ATTACH_SECONDS = 2  # after which a recorder that has written nothing counts as started
_PERF_ATTACH_SECONDS = 10  # perf writes at once, but may be slow to start on a busy machine

Stream = IO[bytes] | int | None


class Streams(NamedTuple):
    """The program's, as `subprocess` takes them. By default they are ours."""

    stdin: Stream = None
    stdout: Stream = None
    stderr: Stream = None


class Ending(NamedTuple):
    """How a run ended."""

    status: int  # as a shell gives it: 128 + N for a signal
    pid: int | None  # of the program, unless it was gone too soon to be seen
    warnings: tuple[str, ...] = ()


def sample(plan: Plan, file: Path, scratch: Path, signals: Signals, streams: Streams) -> Ending:
    """Have the recorder write `file`. The runtime may write into `scratch`."""
    if plan.request.pid is not None:
        return _attach(plan, plan.request.pid, file, signals, streams)
    command, environment = plan.command(scratch)
    if can_hold(plan) and (ending := _beside(plan, command, environment, file, signals, streams)):
        return ending
    launch = plan.recorder.launch(plan.setup, file, command, environment)
    with blocking(launch.blocked):
        # Descriptors that we were given are the program's, as make's job server is.
        recorder = _start(launch.words, plan, environment, close_fds=False, **streams._asdict())
    with recorder:
        program = _relay(recorder, file, signals)
        ending = Ending(_status(recorder, launch), program)
    if not _has_content(file):
        raise ProfileError(f"{plan.recorder.name} wrote no recording (status {ending.status})")
    return ending


def can_hold(plan: Plan) -> bool:
    return plan.setup.has_control and not held.is_privileged(plan.files)


def _beside(
    plan: Plan,
    command: Sequence[str],
    environment: Mapping[str, str],
    file: Path,
    signals: Signals,
    streams: Streams,
) -> Ending | None:
    """Run the program as our own child, with the recorder attached from another session.

    There, neither the program's stops nor its group's signals reach the recorder. Returns None if
    this cannot be done, and the program has then not run.
    """
    program = held.start_held(
        command, cwd=plan.request.folder, env=environment, close_fds=False, **streams._asdict()
    )
    if program is None:
        return None
    with contextlib.ExitStack() as stack:
        stack.callback(held.abandon, program)
        recorder = stack.enter_context(
            contextlib.closing(AttachedRecorder(plan, program.pid, file))
        )
        if not recorder.wait_until_ready():
            return None
        _run_held(program, signals)
    status = shell_status(program.returncode)
    return Ending(status, program.pid, recorder.warnings(status))


class AttachedRecorder:
    """A recorder of a held program. Closing it finishes the file."""

    def __init__(self, plan: Plan, pid: int, file: Path) -> None:
        self._name, self._file, self._log = plan.recorder.name, file, file.with_name("recorder.log")
        self._control, self._is_ready = Control(), False
        words = [*plan.recorder.attach(plan.setup, file, pid), "--control"]
        words.append("fd:{},{}".format(*self._control.theirs))
        self._process = _start_apart(words, plan, self._log, pass_fds=self._control.theirs)

    def wait_until_ready(self) -> bool:
        self._is_ready = self._control.wait_until_ready()
        return self._is_ready

    def close(self) -> None:
        _stop(self._process, signal.SIGINT if self._is_ready else signal.SIGKILL)
        if self._is_ready:
            self._control.wait_until_gone()
        else:
            self._file.unlink(missing_ok=True)
        self._control.close()

    def warnings(self, status: int) -> tuple[str, ...]:
        """Call it after `close`, with the program's status. Raises if nothing was recorded."""
        failure, name = "", self._name
        if shell_status(self._process.returncode) not in (0, 128 + signal.SIGINT):
            log = self._log.read_text(errors="replace")
            failure = complaint(log.removeprefix("Events enabled"))
        if not _has_content(self._file):
            raise ProfileError(f"{name} wrote no recording ({failure or f'status {status}'})")
        warning = f"{name} failed, so the end of the run may be missing: {failure}"
        return (warning,) if failure else ()


def _run_held(program: subprocess.Popen[bytes], signals: Signals) -> None:
    """Release the program, and pass signals on to it until it has ended."""
    is_held, was_terminated = True, False
    while program.poll() is None:
        if caught := signals.take():
            number = caught.number
            if number == signal.SIGTERM:
                number, was_terminated = signal.SIGKILL if was_terminated else number, True
            # The group may have got it before the program began. If not, the two pend as one.
            if not caught.to_group or is_held or number == signal.SIGKILL:
                with contextlib.suppress(PermissionError):
                    program.send_signal(number)
        elif is_held:
            held.release(program.pid)
            is_held = False
        else:
            with contextlib.suppress(subprocess.TimeoutExpired):
                program.wait(POLL_SECONDS)


def _start_apart(
    words: Sequence[str], plan: Plan, log: Path, **options: Any
) -> subprocess.Popen[bytes]:
    """In a session of its own, so that only we stop it, and not before it is ready."""
    with log.open("wb") as output:
        quiet = Streams(subprocess.DEVNULL, output, output)._asdict()
        return _start(words, plan, plan.environment, start_new_session=True, **quiet, **options)


def _stop(recorder: subprocess.Popen[bytes], number: int) -> None:
    if recorder.poll() is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(recorder.pid, number)
    recorder.wait()


def _start(
    words: Sequence[str], plan: Plan, environment: Mapping[str, str], **options: Any
) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(words, cwd=plan.request.folder, env=environment, **options)
    except OSError as error:
        raise ProfileError(f"{words[0]}: cannot be run: {error.strerror or error}") from error


def _relay(recorder: subprocess.Popen[bytes], file: Path, signals: Signals) -> int | None:
    """Pass signals on to the program until the recorder has ended. Returns the program's pid."""
    program, was_terminated = None, False
    deadline = time.monotonic() + _START_SECONDS
    while not _has_ended(recorder):
        was_known = program is not None
        program = program or program_under(recorder.pid, file)
        if program is None and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS / 5)
        elif caught := signals.take():
            number = caught.number
            if number == signal.SIGTERM:
                number, was_terminated = signal.SIGKILL if was_terminated else number, True
            # One that the group got before the program began has not reached it.
            is_missed = not was_known
            if not caught.to_group or is_missed or number == signal.SIGKILL:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.kill(program or recorder.pid, number)
        else:
            time.sleep(POLL_SECONDS)
    return program


def _has_ended(recorder: subprocess.Popen[bytes]) -> bool:
    """Leaves it unreaped where the system can, for `_status`."""
    if not hasattr(os, "waitid"):
        return recorder.poll() is not None
    return os.waitid(os.P_PID, recorder.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None


def _status(recorder: subprocess.Popen[bytes], launch: RecorderLaunch) -> int:
    known, own = launch.status(recorder.pid), recorder.wait()
    return shell_status(own if known is None else known)


def shell_status(code: int) -> int:
    return 128 - code if code < 0 else code


def _attach(plan: Plan, pid: int, file: Path, signals: Signals, streams: Streams) -> Ending:
    log, timer = file.with_name("recorder.log"), None
    words = plan.recorder.attach(plan.setup, file, pid)
    recorder = _start_apart(words, plan, log)
    try:
        _wait_until_started(recorder, plan, file)
        # A signal to our group can reach it in the moment before it has a session of its own.
        if -(recorder.poll() or 0) in signals.received:
            recorder = _start_apart(words, plan, log)
            _wait_until_started(recorder, plan, file)
        if plan.request.command and recorder.poll() is None:
            timer = _start(plan.request.command, plan, plan.environment, **streams._asdict())
        while recorder.poll() is None and is_running(pid) and not signals.take():
            if timer is not None and timer.poll() is not None:
                break
            time.sleep(POLL_SECONDS)
    finally:
        _stop(recorder, signal.SIGINT)
        status = (timer.poll() or 0) if timer else 0
        if timer is not None:
            timer.terminate()
            timer.wait()
    if not _has_content(file):
        why = complaint(log.read_text(errors="replace"))
        raise ProfileError(f"{plan.recorder.name} could not record process {pid}: {why}")
    return Ending(shell_status(status), pid)


def _wait_until_started(recorder: subprocess.Popen[bytes], plan: Plan, file: Path) -> None:
    is_perf = plan.recorder.name == "perf"
    deadline = time.monotonic() + (_PERF_ATTACH_SECONDS if is_perf else _ATTACH_SECONDS)
    while recorder.poll() is None and not _has_content(file) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)


def _has_content(file: Path) -> bool:
    return bool((status := status_of(file)) and status.st_size)
