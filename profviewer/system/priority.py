"""Keeping background work from interrupting the thread that draws the window."""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys

_PR_SET_TIMERSLACK = 29
_GUI_WAIT, _WORKER_WAIT = 0.00001, 0.0005  # seconds


def give_way(task: int) -> None:
    """Make a thread or child process wait for its turn on waking. Only Linux can.

    It keeps its full share of the processor: niceness would starve it beside other programs.
    """
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.sched_setscheduler(task, os.SCHED_BATCH, os.sched_param(0))


def get_gil_first() -> None:
    """Let this thread take the GIL from the others at once. Only Linux can.

    A thread asks for the GIL when it has waited one switch interval, and the wait starts again
    whenever the holder lets go. So a worker that looks for many files can keep it out for 100 ms,
    unless the interval is shorter than the time between two system calls.
    """
    if sys.platform == "linux":
        sys.setswitchinterval(_GUI_WAIT)
        _let_timers_be_late(_GUI_WAIT / 10)


def get_gil_last() -> None:
    """Keep this thread, and those that it starts, from asking for the GIL as soon as that."""
    if sys.platform == "linux":
        _let_timers_be_late(_WORKER_WAIT)


def _let_timers_be_late(seconds: float) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_TIMERSLACK, ctypes.c_ulong(round(seconds * 1e9)), 0, 0, 0)
