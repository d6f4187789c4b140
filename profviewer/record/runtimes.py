"""Tells which runtime a command starts, and lets that runtime's record try the installed one."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from profviewer.record.program import Program
from profviewer.record.trial import trial
from profviewer.runtimes.base import Runtime
from profviewer.runtimes.launch import SCRATCH, Launcher, RuntimeSettings
from profviewer.runtimes.registry import RUNTIMES


def runtime_of(name: str, path: os.PathLike[str] | None) -> Runtime | None:
    """Go by the command's name, or else by that of the file which it links to."""
    names = [name, *([os.path.basename(os.path.realpath(path))] if path else [])]
    return next((r for name in names for r in RUNTIMES if _runs(r.launcher, name, path)), None)


def settings_for(runtime: Runtime | None, program: Program) -> RuntimeSettings:
    if runtime is None or runtime.launcher is None:
        return RuntimeSettings()
    return runtime.launcher.settings(_Installed(program))


def _runs(launcher: Launcher | None, name: str, path: os.PathLike[str] | None) -> bool:
    if launcher is None:
        return False
    if re.fullmatch(rf"(?:{launcher.command})(?:[-_]?\d[\d.]*[a-z]{{0,2}})?(?:\.exe)?", name):
        return True
    beside = launcher.beside
    return bool(path and beside and os.path.exists(os.path.realpath(path) + beside))


class _Installed:
    """The `Invocation` of a program."""

    def __init__(self, program: Program) -> None:
        self._path, self.arguments = str(program.path), program.arguments
        self.environment, self.folder = program.environment, program.folder

    def ask(self, *arguments: str) -> str:
        # In the program's own folder, by which a version manager chooses.
        return trial([self._path, *arguments], self.environment, str(self.folder)).text

    def accepts(self, variables: Mapping[str, str], *arguments: str) -> bool:
        tried = {name: value.replace(SCRATCH, ".") for name, value in variables.items()}
        answer = trial([self._path, *arguments], {**self.environment, **tried})
        return answer.ok and "invalid" not in answer.text
