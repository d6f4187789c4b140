"""Spelling names so that what differs between builds for no reason no longer differs."""

from __future__ import annotations

import re
from collections.abc import Sequence

from profviewer.runtimes.base import Varies
from profviewer.runtimes.numbers import numbered, split_numbers
from profviewer.system.texts import Texts

_CLONE_KINDS = "constprop|isra|part|cold|llvm|lto_priv|localalias|__uniq|specialized|warm|__part"
_CLONES = re.compile(
    rf" ?\[clone \.[^\]]*\]| \((?:\.(?:{_CLONE_KINDS})(?:\.\w+)?)+\)"
    rf"|(?:\.(?:{_CLONE_KINDS})(?:\.[0-9A-Fa-f]+)*)+$"
    r"|::h[0-9a-f]{16}\b|(?<=\w)\[[0-9a-f]{12,16}\]"  # Rust: legacy hashes, v0 crate ids
)
# Each of these numbers a function within its parent, or gives its place in a file.
_ORDINALS = re.compile(
    r"(?<=\)#)\d+(?=\})|(?<=closure#)\d+|(?<=impl#)\d+|(?<=_env#)\d+|(?<=type#)\d+"  # GCC, Rust
    r"|(?<=\$_)\d+\b|(?<='lambda)\d*(?=')|(?<=<lambda_)[0-9a-f]+(?=>)"  # Clang, MSVC
    r"|(?<=\.func)\d+\b"  # Go
)
_POSITION = re.compile(r"([^\s()]*\.\w{1,4}):(\d+)(?::(\d+))?")
_UNNAMED = re.compile(r"0x[0-9a-fA-F]+|fun_[0-9a-f]+")
# What converters and comparisons write for code without symbols: `[libc.so.6]`, ``app`0x1f``.
_PLACEHOLDER = re.compile(
    r"\[[^\]\s]+\](?: \(.*\)|_\[k\])?|\S+[`+!]0x[0-9a-fA-F]+|\?\?+|<unknown>|\(unnamed code.*"
)
_VOLATILE_RESOURCE = re.compile(
    r"-[0-9a-f]{16}(?=\.|$)"  # Cargo's hash
    r"|(?<=^jit)-\d+(?:-\w+)?(?=\.dump$)|(?<=^jitted)-\d+-\d+|(?<=^perf)-\d+(?=\.map$)"
    r"|(?<=\.so)(?:\.\d+)+$|[.-][0-9a-f]{8,}(?=\.m?js$)"
)
_PORT = re.compile(r"^(\w+://[^/:]+):\d+")


def decorated(names: Sequence[str]) -> list[int]:
    """Return the places of the few names that may hold a clone suffix or an ordinal."""
    native = (
        at
        for at, name in enumerate(names)
        if "." in name
        or "#" in name
        or "$" in name
        or "[" in name
        or "::h" in name
        or "lambda" in name
    )
    return sorted(numbered(Texts(names), Varies.RUN, Varies.ORDER).union(native))


def without_clone_suffix(name: str) -> str:
    """Return the name of the source function that the compiler made this copy or piece of."""
    return _CLONES.sub("", name) or name


def split_ordinals(name: str) -> tuple[str, tuple[int, ...]]:
    """Take the lambda numbers and file positions out of a name, and return them separately.

    They tell functions apart within one build, but shift between builds.
    """
    numbers: list[int] = []

    def ordinal(match: re.Match[str]) -> str:
        digits = match[0]
        # Clang counts 'lambda', 'lambda0', 'lambda1'; MSVC writes a hash.
        numbers.append(int(digits[:15], 10 if digits.isdigit() else 16) if digits else -1)
        return ""

    def position(match: re.Match[str]) -> str:
        numbers.extend(int(number[:15]) for number in match.groups()[1:] if number)
        return path_parts(match[1])[-1]

    name = _ORDINALS.sub(ordinal, name)
    name, _ = split_numbers(name, Varies.COMPILATION, Varies.RUN, ambiguous=False)
    name, counted = split_numbers(name, Varies.ORDER)
    numbers += [int(digits[:15]) for text in counted for digits in text.split("_")]
    if "." in name and len(name) < 1000:
        name = _POSITION.sub(position, name)
    return name, tuple(numbers)


def without_type_arguments(name: str) -> str:
    """Return `a<T>::f` for `a<T>::f<fn() -> u8>`."""
    depth = 0
    for match in reversed(list(re.finditer(r"<|(?<!-)>", name))):
        depth += 1 if match[0] == ">" else -1
        if not depth:
            return name[: match.start()]
    return name


def is_unnamed(name: str) -> bool:
    """Whether this is an address, which means nothing in another build."""
    return name.startswith(("0x", "fun_")) and bool(_UNNAMED.fullmatch(name))


def lacks_symbol(name: str) -> bool:
    may_be = "0x" in name or name.startswith(("fun_", "[", "?", "<u", "(u"))
    return may_be and (is_unnamed(name) or bool(_PLACEHOLDER.fullmatch(name)))


def path_parts(path: str) -> tuple[str, ...]:
    """Split a path or URL of any system, without its query."""
    parts = path.partition("?")[0].replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".")) or (path,)


def resource_key(name: str) -> str:
    """Return a library's or script's name without its folder, hash, version or process id."""
    if name.startswith("wasm://"):
        return re.sub(r"-?[0-9a-f]{8}$", "", name)
    if "://" in name and not name.startswith("file:"):
        name = _PORT.sub(r"\1", name.partition("?")[0])
    else:
        name = path_parts(name)[-1]
    return _VOLATILE_RESOURCE.sub("", name)


def pool_name(name: str) -> str:
    """Return the name that a pool's workers share: `worker` for `worker-3` or `worker #3`."""
    name = re.sub(r"(?<![A-Za-z0-9])\d+|\d+$|(?<=[a-z])\d+\b", "", name)
    return re.sub(r"[\s#_:./<>()\[\]-]+$", "", name) or "Thread"
