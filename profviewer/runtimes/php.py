"""PHP, with OPcache's JIT."""

from __future__ import annotations

from profviewer.runtimes.base import JitName, Runtime, ScriptFunction
from profviewer.runtimes.launch import Invocation, Launcher, RuntimeSettings, given
from profviewer.system.patterns import lazy_pattern

# `JIT$f`, or `TRACE-1$f$4` for a trace from line 4. `JIT$$stub` is no function.
_NAME = lazy_pattern(r"JIT\$([^$].*)|TRACE-[\d-]++\$(.+)\$(\d++)")
_CLOSURE = lazy_pattern(r"\{closure:(/.+):(\d{1,9})\}")
_JITDUMP = 0x20


def _parse(name: str) -> JitName | None:
    if not (found := _NAME.fullmatch(name)):
        return None
    own = found[1] or found[2]
    if own.startswith("/"):
        function = ScriptFunction("{main}", own, 1)
    elif closure := _CLOSURE.fullmatch(own):
        function = ScriptFunction("{closure}", closure[1], int(closure[2]))
    else:
        function = ScriptFunction(own)
    return JitName(RUNTIME, f"Trace, from line {found[3]}" if found[3] else "JIT", function)


def _settings(run: Invocation) -> RuntimeSettings:
    own = given(run)
    if "opcache.jit_debug" in own:
        return RuntimeSettings()
    is_on = "on" in run.ask("-r", "echo @opcache_get_status()['jit']['on'] ? 'on' : '';").split()
    if is_on or "opcache.jit" in own:
        return RuntimeSettings(("-d", f"opcache.jit_debug={_JITDUMP}"))
    return RuntimeSettings(
        lack="only its JIT names functions: -d opcache.enable_cli=1 -d opcache.jit=tracing"
    )


RUNTIME = Runtime(
    title="PHP",
    language="PHP",
    libraries=r"php(?:-fpm)?[\d.]*|libphp.*|opcache\.so",
    by_hand=f"its JIT on and -d opcache.jit_debug={_JITDUMP}",
    launcher=Launcher("php", _settings, keeps_frame_pointers=False),
    starts=("JIT$", "TRACE-"),
    parse=_parse,
    no_source="PHP records the names and code of functions, but not their files.",
    no_lines="PHP records no lines.",
)
