"""Starts a program and holds it before its first instruction, so that a recorder can attach.

Linux stops a traced child as its `exec` returns. Nothing of ours is left in it by then, so nothing
of ours is counted, and it is no longer traced when it runs.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import shutil
import signal
import stat
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

_TRACE_ME, _CONTINUE, _DETACH = 0, 7, 17
_SET_OPTIONS, _GET_EVENT_MESSAGE, _SET_SIGNAL_MASK = 0x4200, 0x4201, 0x420B
_TRACE_FORKS = 0b110
_SET_CHILD_SUBREAPER = 36


def is_privileged(files: Iterable[Path]) -> bool:
    """Whether one has a set-id bit or capabilities, which a traced `exec` does not grant."""
    for path in files:
        with contextlib.suppress(OSError):  # it has no such attribute
            if path.stat().st_mode & (stat.S_ISUID | stat.S_ISGID):
                return True
            if sys.platform == "linux" and os.getxattr(path, "security.capability"):
                return True
    return False


def start_held(words: Sequence[str], **options: Any) -> subprocess.Popen[bytes] | None:
    """Takes `Popen`'s options. None means that it cannot be held, and that none of it has run."""
    if sys.platform != "linux":
        return None
    ptrace = _ptrace()

    def be_traced() -> None:
        # A signal before `exec` would stop the child while `Popen` waits for it.
        signal.pthread_sigmask(signal.SIG_SETMASK, signal.valid_signals() - {signal.SIGTRAP})
        if ptrace(_TRACE_ME, 0, None, None):
            raise OSError("tracing is forbidden")

    try:
        program = subprocess.Popen(words, preexec_fn=be_traced, **options)
    except (OSError, subprocess.SubprocessError):
        return None
    state = os.waitid(os.P_PID, program.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
    if state and state.si_code == os.CLD_TRAPPED:
        os.waitpid(program.pid, 0)  # or `Popen` would take the stop for the end
        mask = ctypes.c_uint64(
            sum(1 << n - 1 for n in signal.pthread_sigmask(signal.SIG_BLOCK, []))
        )
        if not ptrace(_SET_SIGNAL_MASK, program.pid, ctypes.sizeof(mask), ctypes.byref(mask)):
            return program
    abandon(program)
    return None


def start_held_apart(words: Sequence[str], **options: Any) -> int | None:
    """As `start_held`, but in a session of its own and with a true peak memory. Returns its pid.

    Linux counts the memory that a process had before `exec` towards its peak, and a fork of ours
    has all of ours. So the small `setsid` forks it, and we adopt it when that exits.
    """
    setsid = shutil.which("setsid", path=os.defpath)
    # It forks only as the leader of a group.
    launcher = start_held([setsid, *words], process_group=0, **options) if setsid else None
    if launcher is None:
        return None
    ptrace, prctl, child = _ptrace(), ctypes.CDLL(None).prctl, ctypes.c_ulong()
    ptrace(_SET_OPTIONS, launcher.pid, None, _TRACE_FORKS)
    if _run_to_trap(launcher.pid):
        ptrace(_GET_EVENT_MESSAGE, launcher.pid, None, ctypes.byref(child))
    if child.value:
        os.waitpid(child.value, 0)  # a traced fork begins with a stop
    is_held = child.value and _run_to_trap(child.value)
    prctl(_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    abandon(launcher)
    prctl(_SET_CHILD_SUBREAPER, ctypes.c_ulong(0))
    return child.value if is_held else None


def _run_to_trap(pid: int) -> bool:
    """Let a traced process run to its next fork or `exec`. False if it ends first."""
    while not _ptrace()(_CONTINUE, pid, None, None):
        status = os.waitpid(pid, 0)[1]
        if os.WIFSTOPPED(status) and os.WSTOPSIG(status) == signal.SIGTRAP:
            return True
    return False


def release(pid: int) -> None:
    """Call it on the thread that started the program. It fails only for one that was killed."""
    _ptrace()(_DETACH, pid, None, None)


def abandon(program: subprocess.Popen[bytes]) -> None:
    program.kill()
    program.wait()


def _ptrace() -> Callable[[int, int, Any, Any], int]:
    function = ctypes.CDLL(None).ptrace
    function.argtypes = [ctypes.c_int, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p]
    function.restype = ctypes.c_long
    return function
