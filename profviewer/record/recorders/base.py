"""What every recorder offers."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.record.stacks import StackWalk
from profviewer.text import cut_end


class Refusal(ProfileError):
    """A recorder cannot do what is wanted. The message says why, and what would help."""


class Wish(NamedTuple):
    """What to sample."""

    events: tuple[str, ...]  # none: the recorder chooses
    rate: int | None
    stacks: StackWalk
    stack_bytes: int | None = None
    is_one_of_two: bool = False  # another recorder may run beside it


class RecorderLaunch(NamedTuple):
    """A recorder's whole command line, and how to read the program's fate from its own."""

    words: Sequence[str]
    blocked: Sequence[int] = ()  # signals that it starts with blocked, unlike the program
    status: Callable[[int], int | None] = lambda _: None
    """Given the pid of the ended recorder: the program's return code, where its own is not that."""


@frozen()
class Setup:
    """Options that a recorder has accepted on this machine."""

    words: tuple[str, ...]  # all but the output and the target
    summary: str
    has_control: bool = False  # it takes perf's `--control`, and so can say when it has attached


@frozen()
class Recorder:
    """A program that samples another."""

    name: str
    suffix: str  # of the file that it writes
    install: Callable[[], str]  # how to get it; nothing if this system cannot have it
    set_up: Callable[[Path, Wish, Mapping[str, str]], Setup]  # tries it, and may raise Refusal
    launch: Callable[[Setup, Path, Sequence[str], Mapping[str, str]], RecorderLaunch]
    attach: Callable[[Setup, Path, int], Sequence[str]]


def complaint(text: str) -> str:
    """Return the start of what a recorder printed, on one line."""
    words = text.partition("Usage:")[0].replace("Error:", " ").split()
    return cut_end(" ".join(words), 240).rstrip(".") or "it fails without a message"


def permission_advice(most: int) -> str:
    """Say what to allow, for a recorder that needs `perf_event_paranoid` of at most this."""
    with contextlib.suppress(OSError, ValueError):
        level = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
        if level > most:
            return (
                f"kernel.perf_event_paranoid is {level}; allow it with "
                f"`sudo sysctl kernel.perf_event_paranoid={most}`"
            )
    return (
        f"It needs kernel.perf_event_paranoid of {most} or less "
        f"(`sudo sysctl kernel.perf_event_paranoid={most}`), and in a container the "
        "perf_event_open call (`docker run --cap-add PERFMON`)"
    )
