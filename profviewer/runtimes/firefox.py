"""Firefox: the names that SpiderMonkey gives its code, in the builds that write a jitdump."""

from __future__ import annotations

from profviewer.runtimes.base import (
    ANONYMOUS,
    JitName,
    Runtime,
    ScriptFunction,
    script_url,
    split_position,
)

_TIERS = {
    "Interpreter: ": "Interpreter",
    "BaselineInterpreter: ": "Baseline interpreter",
    "Baseline: ": "Baseline",
    "Ion: ": "Ion",
    "Wasm: ": "Wasm",
}


def _parse(name: str) -> JitName | None:
    """Without a script it may be a label, such as `Interpreter: idle`."""
    parsed = _parse_generated(name)
    return parsed if parsed and parsed.function.script else None


def _parse_generated(name: str) -> JitName | None:
    tier, colon, body = name.partition(": ")
    if tier + colon not in _TIERS:
        return None
    return JitName(RUNTIME, _TIERS[tier + colon], _script_in_brackets(body), body)


def _script_in_brackets(body: str) -> ScriptFunction:
    """Split `name (script:line:column)`, or an anonymous function's `script:line:column`."""
    name, bracket, rest = body.partition(" (")
    if not (bracket and rest.endswith(")")):
        name, rest = ANONYMOUS, body + ")"
    script, line, column = split_position(rest[:-1])
    return ScriptFunction(body) if line is None else ScriptFunction(name, script, line, column)


RUNTIME = Runtime(
    title="Firefox",
    language="JavaScript",
    libraries=r"libxul\.so|libmozjs.*",
    by_hand="IONPERF=func, which release builds ignore; its own profiler needs no setting",
    starts=tuple(_TIERS),
    parse=_parse,
    parse_generated=_parse_generated,
    spell_script=script_url,
    no_source="SpiderMonkey names no script for this code.",
)
