"""Bun, and the names that JavaScriptCore gives its code in any program."""

from __future__ import annotations

from profviewer.runtimes.base import (
    ANONYMOUS,
    JitName,
    Numbering,
    Runtime,
    ScriptFunction,
    Varies,
    script_url,
)
from profviewer.runtimes.launch import SCRATCH, Invocation, Launcher, RuntimeSettings, unset
from profviewer.runtimes.node import name_then_script
from profviewer.system.patterns import lazy_pattern

_TIERS = {
    "LLInt: ": "LLInt",
    "Baseline JIT code for ": "Baseline",
    "DFG JIT code for DFG: ": "DFG",
    "FTL B3 code for FTL: ": "FTL",
    **{f"JSC-{tier}: ": tier for tier in ("LLInt", "Baseline", "DFG", "FTL")},
}
_CALL_KIND = lazy_pattern(r"\[(?:Call|Construct)[^\]]{0,80}\]")
_HASH = lazy_pattern(r"#([A-Za-z0-9]{6})(?::\[[^\]]{0,200}+\])?$")


def _parse(name: str) -> JitName:
    prefix = next(filter(name.startswith, _TIERS))
    body = name[len(prefix) :]
    if not prefix.startswith("JSC-"):
        body = _CALL_KIND.sub("", body, count=1)
        return JitName(RUNTIME, _TIERS[prefix], name_then_script(body), body)
    # The hash is of the function's text, and all that tells two of one name apart.
    if hashed := _HASH.search(body):
        body = f"{body[: hashed.start()] or ANONYMOUS} (JSC:{hashed[1]})"
    return JitName(RUNTIME, _TIERS[prefix], ScriptFunction(body), body)


def _settings(run: Invocation) -> RuntimeSettings:
    # Some versions refuse these, and some crash with them.
    variables = unset(run, BUN_JSC_useJITDump="1", BUN_JSC_jitDumpDirectory=SCRATCH)
    if run.accepts(variables, "-e", "0"):
        return RuntimeSettings(variables=variables)
    return RuntimeSettings(lack="this version cannot write a jitdump, so JavaScript has no names")


RUNTIME = Runtime(
    title="Bun",
    language="JavaScript",
    libraries=r"bun(?:-profile)?",
    by_hand="BUN_JSC_useJITDump=1",
    launcher=Launcher("bunx?", _settings),
    starts=tuple(_TIERS),
    parse=_parse,
    numberings=(Numbering(Varies.BUILD, "(JSC:", r"()( \(JSC:\w++\))$"),),
    spell_script=script_url,
    no_source="JavaScriptCore's jitdump names no files. `bun --cpu-prof` records files and lines.",
)
