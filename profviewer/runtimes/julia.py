"""Julia. Files and lines come from the jitdump that LLVM writes for it."""

from __future__ import annotations

from profviewer.runtimes.base import JitName, Numbering, Runtime, ScriptFunction, Varies
from profviewer.runtimes.launch import SCRATCH, Invocation, Launcher, RuntimeSettings, unset
from profviewer.system.patterns import lazy_pattern

_SERIAL = r"_\d++(?:u\d++)?$"
# `jfptr_f_2` only unpacks the arguments for `julia_f_1`, so it is not the function.
_METHOD = lazy_pattern(rf"(?:julia|japi[13])_(.+?){_SERIAL}")


def _parse_generated(name: str) -> JitName | None:
    found = _METHOD.match(name)
    return found and JitName(RUNTIME, "JIT", ScriptFunction(found[1]))


def _settings(run: Invocation) -> RuntimeSettings:
    return RuntimeSettings(variables=unset(run, ENABLE_JITPROFILING="1", JITDUMPDIR=SCRATCH))


RUNTIME = Runtime(
    title="Julia",
    language="Julia",
    libraries=r"julia|libjulia.*",
    by_hand="ENABLE_JITPROFILING=1",
    launcher=Launcher("julia", _settings),
    parse_generated=_parse_generated,
    numberings=(
        *(
            Numbering(Varies.COMPILATION, start, rf"^({start}.+?)({_SERIAL})", is_ambiguous=True)
            for start in ("julia_", "japi1_", "japi3_", "jfptr_")
        ),
        Numbering(Varies.ORDER, "#", r"(^#|^#[^#]++##?)(\d++)$"),  # closures
    ),
    has_overloads=True,
    no_source="Julia recorded no lines for this code.",
)
