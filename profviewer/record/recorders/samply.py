"""`samply record`, which also runs on macOS."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from profviewer.record.recorders.base import (
    Recorder,
    RecorderLaunch,
    Refusal,
    Setup,
    Wish,
    complaint,
    permission_advice,
)
from profviewer.record.trial import trial

_RATE = 1000
_TIME_EVENTS = {"cpu-clock", "task-clock"}
_IS_LINUX = sys.platform.startswith("linux")
# On Linux samply exits with 0 whatever became of the program, so a parent in between takes note.
_NOTE_STATUS = """\
import os, sys, _signal as s
ends = [n for n in (s.SIGINT, s.SIGQUIT, s.SIGHUP, s.SIGTERM) if s.getsignal(n) != s.SIG_IGN]
for number in ends:
    s.signal(number, s.SIG_IGN)
usual = [*ends, s.SIGINT, s.SIGPIPE, s.SIGXFSZ]
try:
    child = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ, setsigdef=usual)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
except OSError as error:
    print(f"profviewer: {sys.argv[2]}: cannot be run: {error.strerror}", file=sys.stderr)
    status = 126
with open(sys.argv[1], "w") as file:
    file.write(str(status))
"""


def _install() -> str:
    return "`cargo install --locked samply`"


def _set_up(path: Path, wish: Wish, environment: Mapping[str, str]) -> Setup:
    if others := [event for event in wish.events if event not in _TIME_EVENTS]:
        raise Refusal(f"it samples only time, and {', '.join(others)} needs perf")
    rate = wish.rate or _RATE
    words = (str(path), "record", "--save-only", "--rate", str(rate))
    # macOS does not let its own programs be sampled.
    target = ["/usr/bin/env", "-i"] if _IS_LINUX else [str(path), "--version"]
    answer = trial([*words, "-o", "trial.json.gz", "--", *target], environment)
    if answer.ok:
        return Setup(words, f"time at {rate:,} Hz")
    if "paranoid" in answer.text:
        raise Refusal(f"it is not allowed to sample. {permission_advice(1)}")
    raise Refusal(f"it does not work ({complaint(answer.text)})")


def _launch(
    setup: Setup, file: Path, command: Sequence[str], _: Mapping[str, str]
) -> RecorderLaunch:
    words = [*setup.words, "-o", str(file), "--"]
    if not _IS_LINUX or getattr(sys, "frozen", False):
        return RecorderLaunch([*words, *command])
    status = Path(f"{file}.status")
    parent = [sys.executable, "-I", "-S", "-c", _NOTE_STATUS, str(status)]
    return RecorderLaunch([*words, *parent, *command], status=lambda _: _noted(status))


def _noted(status: Path) -> int | None:
    return int(status.read_text() or 0) if status.exists() else None


def _attach(setup: Setup, file: Path, pid: int) -> list[str]:
    return [*setup.words, "-o", str(file), "--pid", str(pid)]


RECORDER = Recorder("samply", ".json.gz", _install, _set_up, _launch, _attach)
