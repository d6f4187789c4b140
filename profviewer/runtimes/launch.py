"""What `record` adds to a runtime's command, and what it may ask the installed version first."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import field
from pathlib import Path
from typing import NamedTuple, Protocol

from profviewer.frozen import frozen

SCRATCH = "<scratch>"
"""In a variable's value, a folder that each run makes for itself."""


@frozen()
class RuntimeSettings:
    """What to add to a command."""

    options: tuple[str, ...] = ()  # they go first, so that the user's own win
    variables: Mapping[str, str] = field(default_factory=dict)  # with their whole new values
    lack: str = ""  # what the profile will miss, and why


class Invocation(Protocol):
    """A runtime as the user's command starts it."""

    arguments: tuple[str, ...]
    environment: Mapping[str, str]
    folder: Path

    def ask(self, *arguments: str) -> str:
        """Return what it prints when it is run with these arguments instead."""

    def accepts(self, variables: Mapping[str, str], *arguments: str) -> bool:
        """Tell whether it runs with these variables and arguments, and calls none invalid."""


class Launcher(NamedTuple):
    """How `record` knows a runtime's command, and what it adds."""

    command: str  # a pattern, which a version may follow
    settings: Callable[[Invocation], RuntimeSettings]
    keeps_frame_pointers: bool = True  # False where its own binary may omit them
    beside: str = ""  # a program is this runtime's too, if its name with this suffix is a file


def version_in(answer: str) -> tuple[int, int]:
    """Read `NAME 3.12.1` at the start of a line, or `version "17.0.2"`."""
    found = re.search(r'(?:version "|^[A-Za-z]+ )(\d+)(?:\.(\d+))?', answer, re.MULTILINE)
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)


def given(run: Invocation, *variables: str) -> str:
    """Return the user's arguments, and the options in these variables."""
    return " ".join([*run.arguments, *(run.environment.get(name, "") for name in variables)])


def unset(run: Invocation, **variables: str) -> dict[str, str]:
    return {name: value for name, value in variables.items() if name not in run.environment}
