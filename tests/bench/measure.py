"""Timing a process from its start, and weighing it with its children. Linux only."""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

PROFVIEWER = (sys.executable, "-m", "profviewer")
REPEATS = 3


@dataclass
class Run:
    seconds: float
    peak_mb: float
    output: bytes


def run(*command, env=None, weigh=True):
    """Run a command to its end. Its peak memory is that of all its processes at one time.

    Watching that takes a twentieth of a core, so leave it out where only the time counts.
    """
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start, finished, peaks = time.perf_counter(), threading.Event(), [0]
        process = subprocess.Popen(
            [str(word) for word in command], stdout=output, stderr=errors, env=env
        )

        def watch():
            while weigh and not finished.wait(0.02):
                # The kernel's own mark catches a peak that falls between two looks.
                peaks.append(resident_kb(process.pid, "VmHWM"))
                peaks.append(sum(map(resident_kb, family(process.pid))))

        threading.Thread(target=watch, daemon=True).start()
        process.wait()
        seconds = time.perf_counter() - start
        finished.set()
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{command} failed:\n{errors.read().decode(errors='replace')}")
        return Run(seconds, max(peaks) * 1024 / 1e6, output.read())


def family(pid):
    members = [pid]
    for member in members:
        # A process may end while we look.
        with contextlib.suppress(OSError):
            for children in Path(f"/proc/{member}/task").glob("*/children"):
                members += map(int, children.read_text().split())
    return members


def resident_kb(pid, field="VmRSS"):
    try:
        return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0])
    except (OSError, IndexError):
        return 0


def medians(rounds):
    """Given a dictionary of figures for each round, return the median of each figure."""
    return {key: statistics.median(r[key] for r in rounds if key in r) for key in rounds[0]}


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |", flush=True)
    print()


def note(text):
    print(text, file=sys.stderr, flush=True)
