"""Linkage names as people read them: no return type, and no Rust hash."""

from __future__ import annotations

import functools
import re
from typing import Any

# What compilers append to the copies and pieces that they make of one function.
_CLONE = re.compile(
    r"(?:\.(?:cold|part|isra|constprop|lto_priv|llvm|localalias|__uniq)(?:\.\d+)?)+$"
)
_MANGLED = re.compile(r"_{1,2}[ZR]|\?|_?\$[sS]")
_BRACKET = re.compile(r"->|[<>()]")


@functools.lru_cache(maxsize=1 << 16)
def demangle(name: str) -> str:
    if not _MANGLED.match(name):
        return name
    if name.endswith("@plt"):
        return demangle(name[:-4]) + "@plt"
    import multi_demangle

    return multi_demangle.demangle_symbol(name, _options())


@functools.cache
def _options() -> Any:
    import multi_demangle

    return multi_demangle.DemangleOptions(return_type=False, parameters=True)


def source_name(name: str) -> str:
    """Demangle the name of the source function that a symbol was compiled from."""
    return demangle(_CLONE.sub("", name) or name)


def bare_name(name: str) -> str:
    """Reduce `ns::Type<int>::run<T>(int) const` to `run`."""
    pieces, depth, copied = [], 0, 0
    for match in _BRACKET.finditer(name):
        if match[0] in "<(":
            if not depth:
                pieces.append(name[copied : match.start()])
            depth += 1
        elif match[0] in ">)" and depth:
            depth -= 1
            copied = match.end()
    text = "".join(pieces) + ("" if depth else name[copied:])
    return text.rstrip(":").rpartition("::")[2].partition(" ")[0].partition("[abi:")[0]
