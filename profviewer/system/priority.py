"""Ranking background work below the thread that draws the window."""

from __future__ import annotations

import contextlib
import os
import sys

_NICENESS = 8  # much more, and a build running beside us would starve the work


def give_way(task: int) -> None:
    """Lower a thread or child process, and those that it starts. Only Linux ranks threads."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.sched_setscheduler(task, os.SCHED_BATCH, os.sched_param(0))
            own = os.getpriority(os.PRIO_PROCESS, os.getpid())
            os.setpriority(os.PRIO_PROCESS, task, own + _NICENESS)
