"""Linkage names as people read them: no return type, and no Rust hash."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from profviewer.system.patterns import lazy_pattern

# What compilers append to the copies and pieces that they make of one function.
_CLONE = lazy_pattern(
    r"(?:\.(?:cold|part|isra|constprop|lto_priv|llvm|localalias|__uniq)(?:\.\d+)?)+$"
)
MANGLED_STARTS = ("_Z", "__Z", "_R", "__R", "?", "$s", "$S", "_$s", "_$S", "_D")
_D_NAME = lazy_pattern(r"_D\d")
_RUST_LEGACY = lazy_pattern(r"_?_ZN(.*)17(h[0-9a-f]{16})E(?:\.[\w.]*+)?")
# What a demangler for C++ makes of such a name.
_RUST_AS_CPP = lazy_pattern(r"(.+)::(h[0-9a-f]{16})(?: \(\.llvm\.\d++\)|\.llvm\.\d++)?")
_RUST_HASH = lazy_pattern(r"::h[0-9a-f]{16}$")
_FOLDED = " [folded with "
_MOST_FOLDED = 2  # that are named
_EMPTY_PACK = lazy_pattern(r", (?=[,>)])|(?<=[<(]), ")
_MOST_PACKS = 3
_BRACKET = lazy_pattern(r"->|[<>()]")


@functools.lru_cache(maxsize=1 << 16)
def demangle(name: str) -> str:
    if not name.startswith(MANGLED_STARTS) or not name.isprintable():
        return name
    if name.startswith("_D") and not _D_NAME.match(name):
        return name
    if "@" in name and name[0] != "?":  # a version, or `@plt`
        symbol, at, rest = name.partition("@")
        return demangle(symbol) + at + rest
    if name.startswith(("_Z", "__Z")) and not _RUST_LEGACY.fullmatch(name):
        return _cpp(name[name.index("_Z") :]) or name
    return _portable(name)


def demangle_with_hash(name: str) -> tuple[str, str]:
    """Also return Rust's `::h…`: in a symbol, only that tells a generic's instances apart."""
    if name.startswith(MANGLED_STARTS) and (match := _RUST_LEGACY.fullmatch(name)):
        return (plain, f"::{match[2]}") if (plain := demangle(name)) != name else (name, "")
    if "::h" in name and (match := _RUST_AS_CPP.fullmatch(name)):
        path = match[1]
        if "<" not in path and ("$" in path or ".." in path):
            parts = "".join(f"{len(part)}{part}" for part in (*path.split("::"), match[2]))
            path = plain if (plain := demangle(mangled := f"_ZN{parts}E")) != mangled else path
        return path, f"::{match[2]}"
    return demangle(name), ""


def _cpp(name: str) -> str | None:
    """Prefer the system's demangler: the portable one misreads parameter packs, and much else."""
    from profviewer.symbols.native import itanium, itanium_apart

    # The portable one gives up on a long result, so a name that it reads is safe to try here.
    is_bounded = _portable(name, return_type=True) != name
    if is_bounded and name.count("Dp") + name.count("sp") <= _MOST_PACKS:
        text = itanium.demangle(name)
    else:
        text = itanium_apart.demangle(name)
    if text is None and (portable := _portable(name)) != name:
        return _EMPTY_PACK.sub("", portable)
    return text


def _portable(name: str, *, return_type: bool = False) -> str:
    import multi_demangle

    return multi_demangle.demangle_symbol(name, _options(return_type))


@functools.cache
def _options(return_type: bool) -> Any:
    import multi_demangle

    return multi_demangle.DemangleOptions(return_type=return_type, parameters=True)


def source_name(name: str) -> str:
    """Demangle the name of the source function that a symbol was compiled from."""
    return demangle(without_clone_suffix(name))


def without_clone_suffix(symbol: str) -> str:
    return _CLONE.sub("", symbol) or symbol


def rust_path(symbol: str) -> str | None:
    """Return what the instances of a generic share of a legacy Rust symbol; None for others."""
    return match[1] if (match := _RUST_LEGACY.fullmatch(symbol)) else None


def folded_name(name: str, others: Sequence[str]) -> str:
    """Name a function whose code is also that of others."""
    more = f" and {len(others) - _MOST_FOLDED:,} more" * (len(others) > _MOST_FOLDED)
    return f"{name}{_FOLDED}{', '.join(others[:_MOST_FOLDED])}{more}]"


def split_folded(name: str) -> tuple[str, str]:
    """Return a function's own name, and what `folded_name` added."""
    own, mark, others = name.partition(_FOLDED)
    return own, mark + others


def is_qualified(name: str) -> bool:
    """Whether a name says which instance it is, or what it was folded with."""
    return _FOLDED in name or without_rust_hash(name) != name


def without_rust_hash(name: str) -> str:
    return _RUST_HASH.sub("", name) if "::h" in name else name


@functools.lru_cache(maxsize=1 << 14)
def bare_name(name: str) -> str:
    """Reduce `ns::Type<int>::run<T>(int) const` to `run`."""
    name = without_rust_hash(split_folded(name)[0])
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
