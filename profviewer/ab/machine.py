"""What this machine is, and how an experiment uses it."""

from __future__ import annotations

import contextlib
import math
import os
import platform
import random
import re
from pathlib import Path

from profviewer.record.stacks import Walk
from profviewer.text import counted

# Primes. The precision of a short function grows with its samples; a DWARF sample copies the stack.
_RATES = {Walk.FRAME_POINTERS: 9973, Walk.DWARF: 4999}
_FEW_SAMPLES = 5000  # in a run, below which the rate is doubled
_HIGHEST_RATE = 9973  # at twice this, a virtual machine loses 3% of the samples
_BUSY_CORES = 4  # beyond which the rate is lowered, so that reading the runs keeps up


def sampling_rates(parallelism: float = 1, cpu_ms: float = math.inf) -> dict[Walk, int]:
    """`parallelism` is how many cores the program keeps busy, and `cpu_ms` what a run takes."""
    most = _HIGHEST_RATE
    with contextlib.suppress(OSError, ValueError):
        # Near its limit the kernel pauses sampling, and the weights come out too low.
        limit = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
        most = min(most, limit * 3 // 4)
    scale = _BUSY_CORES / max(parallelism, _BUSY_CORES)
    rates = {
        walk: rate * scale * (2 if rate * cpu_ms / 1000 < _FEW_SAMPLES else 1)
        for walk, rate in _RATES.items()
    }
    return {walk: min(round(rate), most) | 1 for walk, rate in rates.items()}


def duet_cores(parallelism: float) -> list[int]:
    """Choose no more cores than one program fills. With one to spare, each would get its own."""
    allowed = sorted(os.sched_getaffinity(0))
    count = min(max(int(parallelism + 0.25), 1), len(allowed))
    # At random, so that two experiments at once do not always meet.
    first = random.randrange(len(allowed) - count + 1)
    return allowed[first : first + count]


def describe_machine() -> str:
    processor = platform.machine()
    with contextlib.suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            processor = found[1]
    cores = counted(os.cpu_count() or 1, "core")
    return f"{processor}, {cores}, {platform.system()} {platform.release()}"
