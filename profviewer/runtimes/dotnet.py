""".NET's CoreCLR."""

from __future__ import annotations

from profviewer.runtimes.base import JitName, Numbering, Runtime, ScriptFunction, Varies
from profviewer.runtimes.launch import SCRATCH, Invocation, Launcher, RuntimeSettings, unset
from profviewer.system.patterns import lazy_pattern

_TIER = lazy_pattern(
    r"\[(QuickJitted|MinOptJitted|Optimized(?:Tier1(?:OSR)?)?|Tier[01](?:OSR)?|PreJIT|ReadyToRun"
    r"|InstrumentedTier(?:Optimized)?)\]$"
)
# In `instance int32 [app] N.C::F(int32)`, a return type's own assembly has no space after it.
_ASSEMBLY = lazy_pattern(r" \[([^\s\[\]]++)\] ")


def _parse(name: str) -> JitName | None:
    if "::" not in name or not (tier := _TIER.search(name)):
        return None
    method = name[: tier.start()]
    return JitName(RUNTIME, tier[1], _method(method) or ScriptFunction(method), method)


def _parse_generated(name: str) -> JitName | None:
    """Without tiered compilation, or before .NET 5, a name has no tier."""
    function = _method(name) if name.endswith(")") and not name.startswith("stub") else None
    return function and JitName(RUNTIME, "JIT", function, name)


def _method(text: str) -> ScriptFunction | None:
    if not (found := _ASSEMBLY.search(text)) or "::" not in (method := text[found.end() :]):
        return None
    # Only conversions can differ in nothing but the return type.
    if "::op_Implicit" in method or "::op_Explicit" in method:
        method = f"{text[: found.start()]} {method}"
    return ScriptFunction(method, package=found[1])


def _settings(run: Invocation) -> RuntimeSettings:
    wanted = {
        "PerfMapEnabled": "1",
        "EnableWriteXorExecute": "0",  # or the code runs at addresses that the map does not list
        "PerfMapStubGranularity": "2",  # or the jitdump ends at the first block of stubs
        "PerfMapJitDumpPath": SCRATCH,
    }
    free = {f"DOTNET_{k}": v for k, v in wanted.items() if f"COMPlus_{k}" not in run.environment}
    return RuntimeSettings(variables=unset(run, **free))


RUNTIME = Runtime(
    title=".NET",
    language=".NET",
    libraries=r"dotnet|lib(?:coreclr|clrjit|hostfxr|hostpolicy)\.so|System\.[\w.]+\.dll"
    r"|memfd:doublemapper.*",
    by_hand="DOTNET_PerfMapEnabled=1 DOTNET_EnableWriteXorExecute=0",
    launcher=Launcher("dotnet", _settings, beside=".runtimeconfig.json"),
    ends=("]",),
    parse=_parse,
    parse_generated=_parse_generated,
    # Lambdas, local functions, closures and state machines are numbered by method and within it.
    numberings=tuple(
        Numbering(Varies.ORDER, f">{kind}__", rf"(>{kind}__{rest})(\d++(?:_\d++)?)")
        for kind, rest in (("b", ""), ("g", r"\w++\|"), ("c", "DisplayClass"), ("d", ""))
    ),
    no_source=".NET records the names and code of methods, but no files or lines.",
)
