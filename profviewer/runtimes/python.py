"""CPython, which enters each function through a stub that has the function's name."""

from __future__ import annotations

import re

from profviewer.runtimes.base import JitName, Runtime, ScriptFunction
from profviewer.runtimes.launch import Invocation, Launcher, RuntimeSettings, given, version_in

_VARIABLES = ("PYTHONPERFSUPPORT", "PYTHON_PERF_JIT_SUPPORT")


def _parse(name: str) -> JitName | None:
    body = name.removeprefix("py::")
    function, _, script = body.partition(":")
    # A C++ namespace called `py` has a second colon, or none.
    if not script or script.startswith(":") or "(" in function:
        return None
    return JitName(RUNTIME, "Python", ScriptFunction(function, script), body)


def _declaration(name: str) -> list[str]:
    scopes = (scope for scope in name.split(".") if scope != "<locals>")
    return [rf"\s*(?:async\s+)?(?:def|class)\s+{re.escape(scope)}\b" for scope in scopes]


def _settings(run: Invocation) -> RuntimeSettings:
    if re.search(r"(^| )-X ?perf", given(run)) or any(v in run.environment for v in _VARIABLES):
        return RuntimeSettings()
    if version_in(run.ask("--version")) < (3, 12):
        return RuntimeSettings(
            lack="before 3.12 it cannot name Python functions, so only C's are shown"
        )
    return RuntimeSettings(("-X", "perf"))


RUNTIME = Runtime(
    title="Python",
    language="Python",
    libraries=r"(?:lib)?python(?:\d[\d.]*[a-z]{0,2})?(?:\.so.*)?",
    by_hand="-X perf",
    launcher=Launcher("python", _settings, keeps_frame_pointers=False),
    starts=("py::",),
    parse=_parse,
    declaration=_declaration,
    no_lines="Python tells perf only the function. py-spy and profiling.sampling record lines.",
    no_code="Python interprets this function. It records only a stub that enters the interpreter.",
)
