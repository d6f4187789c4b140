"""Every runtime, and what can be told from a name by asking them all."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterable, Set
from typing import TYPE_CHECKING

from profviewer.runtimes.base import JitName, Runtime
from profviewer.system.patterns import lazy_pattern

if TYPE_CHECKING:
    from profviewer.system.texts import Texts

_MODULES = (
    "wasm",
    "node",
    "deno",
    "bun",
    "firefox",
    "java",
    "dotnet",
    "julia",
    "erlang",
    "php",
    "luajit",
    "ruby",
    "python",  # last, since it often hosts one of the others
)
RUNTIMES: tuple[Runtime, ...] = tuple(
    importlib.import_module(f"{__package__}.{module}").RUNTIME for module in _MODULES
)

_STARTS = tuple(start for runtime in RUNTIMES for start in runtime.starts)
_ENDS = tuple(end for runtime in RUNTIMES for end in runtime.ends)
_TRANSPILED = tuple(end for runtime in RUNTIMES for end in runtime.transpiles)
_GENERATED = lazy_pattern(r"(?:^|/)(?:jit-\d+(?:-\w+)?\.dump|jitted-\d+-\d+\.so|perf-\d+\.map)$")


def is_generated(library: str) -> bool:
    """Tell whether this names a jitdump, a perf map, or what `perf inject` makes of a jitdump."""
    return bool(_GENERATED.search(library))


def is_transpiled(script: str) -> bool:
    """Tell whether some runtime would have run other text than this file's."""
    return script.endswith(_TRANSPILED)


def shows_transpiler(scripts: Iterable[str]) -> bool:
    """Tell whether any of these is a built-in script of such a runtime."""
    starts = tuple(start for each in RUNTIMES if each.transpiles for start in each.built_in_scripts)
    return any(script.startswith(starts) for script in scripts)


def parse_name(name: str, *, generated: bool = False) -> JitName | None:
    """Read the name that a runtime gave its code; None if it is no function of a language."""
    for runtime in RUNTIMES:
        is_marked = name.startswith(runtime.starts) or name.endswith(runtime.ends)
        if is_marked and (parsed := runtime.parse(name)):
            return parsed
    attempts = (runtime.parse_generated(name) for runtime in RUNTIMES if generated)
    return next(filter(None, attempts), None)


def parse_names(names: Texts, generated: Set[int]) -> dict[int, JitName]:
    """Parse the few names that may be a runtime's, and those at the `generated` places."""
    likely = sorted({*names.starting(_STARTS), *names.ending(_ENDS), *generated})
    return {at: jit for at in likely if (jit := parse_name(names[at], generated=at in generated))}


def owner_of(library: str) -> Runtime | None:
    """Return the runtime that this binary is a part of."""
    name = library.rpartition("/")[2].removesuffix(".exe")
    return next((runtime for runtime in RUNTIMES if re.fullmatch(runtime.libraries, name)), None)


def runtimes_among(libraries: Iterable[str]) -> list[Runtime]:
    owners = set(map(owner_of, libraries))
    return [runtime for runtime in RUNTIMES if runtime in owners]
