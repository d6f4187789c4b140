"""Short runs that find out what a recorder or a runtime accepts."""

from __future__ import annotations

import subprocess
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from profviewer.system.temporary import temporary_folder

_SECONDS = 20


class Answer(NamedTuple):
    """Whether a trial succeeded, and what it printed."""

    ok: bool
    text: str


def trial(command: Sequence[str], environment: Mapping[str, str], folder: str = "") -> Answer:
    """Run a command with no input. Without a folder it gets one that is deleted afterwards."""
    with temporary_folder("trial") as scratch:
        try:
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=folder or scratch,
                env=environment,
                timeout=_SECONDS,
                check=False,
            )
        except OSError as error:
            return Answer(False, f"it cannot be started: {error.strerror or error}")
        except subprocess.TimeoutExpired:
            return Answer(False, f"it gave no answer in {_SECONDS} seconds")
    return Answer(done.returncode == 0, done.stdout.decode(errors="replace"))
