"""Keeping background work from interrupting the thread that draws the window."""

from __future__ import annotations

import contextlib
import os
import sys


def give_way(task: int) -> None:
    """Make a thread or child process wait for its turn on waking. Only Linux can.

    It keeps its full share of the processor: niceness would starve it beside other programs.
    """
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.sched_setscheduler(task, os.SCHED_BATCH, os.sched_param(0))
