"""Why a function has no source or no assembly, in words that fit its runtime."""

from __future__ import annotations

from profviewer.analysis.own_language import is_memory, naming_advice
from profviewer.model.profile import Profile
from profviewer.model.runtime_code import runtime_of_function, runtimes_in
from profviewer.model.table import NONE, Ints
from profviewer.runtimes.registry import is_generated, owner_of, parse_name
from profviewer.symbols.base import Code
from profviewer.workspace.code.listings import Problem


def why_no_file(profile: Profile, func: int, frames: Ints) -> Problem:
    lib = profile.frames.lib[frames].max(initial=NONE)
    name = profile.libs[lib].name if lib >= 0 else profile.func_resource(func) or ""
    if unnamed := why_unnamed(profile, name):
        return unnamed
    if name.startswith("jitted-"):
        detail = (
            "The lines that `perf inject` writes are not read. Open the file that it was given."
        )
        return Problem("No source file", detail)
    if (runtime := runtime_of_function(profile, func, frames)) and runtime.no_source:
        return Problem("No source file", runtime.no_source)
    if is_generated(name):
        return Problem("No source file", "The runtime generated this code, and names no file.")
    if owner := owner_of(name):
        detail = f"This code in {name} is {owner.title}'s own, and has no debug information."
        if profile.funcs.is_js.any():
            detail += f" Frames: {owner.language} (--only js) counts it in the calling function."
        else:
            detail += f" {owner.language} functions have names only with {owner.by_hand}."
        return Problem("No debug information", detail)
    if lib == NONE:
        return Problem("No source file", "The profile names no file for this function.")
    advice = f"No debug information was found for this part of {name}. Build it with -g."
    return Problem("No debug information", advice)


def why_unnamed(profile: Profile, lib: str) -> Problem | None:
    """Say what a runtime lacked, if this is the memory that it wrote code to."""
    runtimes = runtimes_in(profile) if is_memory(lib) else []
    return Problem("Generated code without names", naming_advice(runtimes[0])) if runtimes else None


def why_no_line(profile: Profile, func: int, frames: Ints) -> str:
    runtime = runtime_of_function(profile, func, frames)
    return runtime.no_lines if runtime else ""


def why_not_its_code(symbol: str, code: Code | None) -> str | None:
    """Say why what a runtime recorded as a function's machine code is not that."""
    if (jit := parse_name(symbol)) and jit.runtime.no_code:
        return jit.runtime.no_code
    if code and code.load_address is not None and not code.data.strip(b"\0"):
        return "The runtime wrote zeros in place of this function's code."
    return None
