"""Looking at other processes, and at their signals."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from profviewer.system.storage import names_in

_PROC = Path("/proc")


@contextlib.contextmanager
def blocking(signals: Iterable[int]) -> Iterator[None]:
    """Block signals in this thread. A process started meanwhile has them blocked too."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except PermissionError:
        return True
    except (ProcessLookupError, OverflowError):
        return False
    # A process whose first thread has ended looks like a zombie too.
    return _stat(pid)[:1] != [b"Z"] or len(names_in(_PROC / str(pid) / "task")) > 1


def executable_of(pid: int) -> tuple[str, Path | None]:
    """Return a process's name, and its binary where the system shows that. May raise OSError."""
    if not _PROC.is_dir():
        return f"pid-{pid}", None
    link = _PROC / str(pid) / "exe"
    return os.path.basename(os.readlink(link)).removesuffix(" (deleted)"), link


def program_under(recorder: int, mark: Path) -> int | None:
    """Return the nearest descendant that is no part of the recorder.

    The recorder, a script around it and its child before `exec` have `mark` in their command lines.
    """
    if not _PROC.is_dir():
        listed = subprocess.run(["pgrep", "-P", str(recorder)], capture_output=True, check=False)
        return next(map(int, listed.stdout.split()), None)
    pids = [int(name) for name in names_in(_PROC) if name.isdigit()]
    parents = {pid: int(fields[1]) for pid in pids if len(fields := _stat(pid)) > 1}
    level = [recorder]
    while level := [pid for pid, parent in parents.items() if parent in level]:
        for pid in level:
            if (line := _read(pid, "cmdline")) and os.fsencode(mark) not in line:
                return pid
    return None


def handled_signals(pid: int) -> set[int]:
    """Return the signals for which a process has handlers. Ask before it is reaped."""
    found = re.search(rb"SigCgt:\s*(\w+)", _read(pid, "status"))
    return {n for n in range(1, 65) if found and int(found[1], 16) >> n - 1 & 1}


def _stat(pid: int) -> list[bytes]:
    return _read(pid, "stat").rpartition(b")")[2].split()


def _read(pid: int, name: str) -> bytes:
    try:
        return (_PROC / str(pid) / name).read_bytes()
    except OSError:
        return b""  # it has ended
