"""LuaJIT, which compiles traces and names each by the line that it starts on."""

from __future__ import annotations

import posixpath

from profviewer.runtimes.base import JitName, Runtime, ScriptFunction
from profviewer.system.patterns import lazy_pattern

_TRACE = lazy_pattern(r"TRACE_\d++::(.+):(\d{1,9})")


def _parse(name: str) -> JitName | None:
    if not (found := _TRACE.fullmatch(name)):
        return None
    script, line = found[1], int(found[2])
    function = ScriptFunction(f"{posixpath.basename(script)}:{line}", script, line)
    return JitName(RUNTIME, "Trace", function)


RUNTIME = Runtime(
    title="LuaJIT",
    language="Lua",
    libraries=r"(?:lib)?luajit.*",
    by_hand="a build that has -DLUAJIT_USE_PERFTOOLS",
    starts=("TRACE_",),
    parse=_parse,
    no_lines="LuaJIT's perf map has only the line on which a trace starts.",
)
