"""WebAssembly, as V8 and Wasmtime name it. `symbols.wasm` finds each function's source."""

from __future__ import annotations

from profviewer.runtimes.base import JitName, Numbering, Runtime, ScriptFunction, Varies
from profviewer.system.patterns import lazy_pattern

INDEX = lazy_pattern(r" \(WASM:(\d{1,9})\)$")
"""A function's place in its module, as samply and `parse` spell it."""
STUB = lazy_pattern(r"^(?:wasm|signatures|component)\[|trampoline|^wasmtime_builtin_|^0x")
"""Code that Wasmtime adds to a module's own."""

_V8 = lazy_pattern(r"-(\d++)-(liftoff|turbofan)$")
_WASMTIME = lazy_pattern(r"wasm\[\d++\]::function\[(\d++)\](?:::(.+))?")


def _parse(name: str) -> JitName | None:
    if name.startswith("JS:") and (found := _V8.search(name)):
        tier, own, index = found[2].capitalize(), name[3 : found.start()], found[1]
    elif found := _WASMTIME.fullmatch(name):
        tier, own, index = "Wasmtime", found[2] or f"wasm-function[{found[1]}]", found[1]
    else:
        return None
    label = f"{own} (WASM:{index})"
    return JitName(RUNTIME, tier, ScriptFunction(label), label)


RUNTIME = Runtime(
    title="Wasmtime",
    language="WebAssembly",
    libraries=r"(?:_?lib)?wasmtime(?:\.so)?",
    modules=r"wasm://.*|.*\.wasm",
    by_hand="--profile=jitdump",
    starts=("wasm[",),
    ends=("-liftoff", "-turbofan"),
    parse=_parse,
    numberings=(Numbering(Varies.BUILD, "(WASM:", r"()( \(WASM:\w++\))$"),),
    no_source=(
        "No WebAssembly module was found with this function and its DWARF, or several were. "
        "Put the .wasm file beside the profile, or give its folder with --symbols."
    ),
    no_lines="The runtime does not record which part of the module each instruction came from.",
)
