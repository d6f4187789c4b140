"""Rust crates as resources. Frames keep their libs, so assembly is not affected."""

from __future__ import annotations

import re
from collections import Counter, defaultdict

import numpy as np

from profviewer.model.builder import Interner
from profviewer.model.profile import Profile
from profviewer.model.table import NONE
from profviewer.model.tables import ResourceKind, Resources

_STANDARD = re.compile(r"(?:^|/rustc[^/]*/(?:\w+/)?|rust-lang/rust:|/src/rust/)library/([\w-]+)/")
# Folders of the standard library that are compiled as modules of another of its crates.
_PARTS_OF = {"stdarch": "core", "portable-simd": "core", "backtrace": "std"}
_PUBLISHED = re.compile(
    r"(?:/registry/src/[^/]+/|^cargo:[^:]+:|/rust/deps/|/vendor/)([\w-]+?)-\d+\.\d+\.\d+[^/:]*[/:]"
)
_WORKSPACE = re.compile(r"([\w-]+?)(?:-[0-9a-f]{16}/[0-9a-f]{7,})?/src/")
# The first path in a name: `a::f`, `<a::T as b::Trait>::f`, `<&mut T as b::Trait>::f`.
_FIRST_PATH = re.compile(r"(?<![\w:])([a-z_]\w*)::")
_RUST_NAME = re.compile(r"^<.* as .*>::|\{\{?closure|^(?:core|alloc)::")


def func_crates(profile: Profile) -> list[str | None]:
    """Return the crate whose source holds each function; None for other languages."""
    funcs, strings = profile.funcs, profile.strings
    names = [strings[name] for name in funcs.name.tolist()]
    paths = [strings[path].replace("\\", "/") for path in profile.sources.path.tolist()]
    is_rust = [path.endswith(".rs") or ".rs:" in path for path in paths]
    rows = list(zip(names, funcs.source.tolist(), funcs.resource.tolist(), strict=True))
    # A workspace's folder need not be named as its crate; the names of its functions say more.
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name, source, _ in rows:
        if source != NONE and is_rust[source] and (match := _FIRST_PATH.match(name)):
            for place in (paths[source], _package(paths[source])):
                votes[place][match[1]] += 1
    of_source = [
        _file_crate(p, votes) if rust else None for p, rust in zip(paths, is_rust, strict=True)
    ]
    rust_resources = {
        resource
        for name, source, resource in rows
        if (_RUST_NAME.search(name) if source == NONE else is_rust[source])
    }

    def crate(name: str, source: int, resource: int) -> str | None:
        if source != NONE and of_source[source]:
            return of_source[source]
        rust = resource in rust_resources and "(" not in name if source == NONE else is_rust[source]
        match = _FIRST_PATH.search(name) if rust else None
        return match[1] if match else None

    return [crate(*row) for row in rows]


def with_crate_resources(profile: Profile) -> Profile:
    crates: Interner[str] = Interner()
    numbers = np.array([NONE if c is None else crates[c] for c in func_crates(profile)], np.int32)
    added = Resources(
        name=np.arange(len(crates)) + len(profile.strings),
        kind=np.full(len(crates), ResourceKind.LIBRARY),
    )
    resource = np.where(numbers == NONE, profile.funcs.resource, numbers + len(profile.resources))
    # A program is usually named after one of its crates, but the C code in it is no part of that.
    strings, names = [*profile.strings, *crates], profile.resources.name.tolist()
    for row, name in enumerate(names):
        if strings[name] in crates:
            names[row] = len(strings)
            strings.append(f"{strings[name]} (not Rust)")
    return profile.replace(
        strings=strings,
        resources=Resources.concat([profile.resources.replace(name=names), added]),
        funcs=profile.funcs.replace(resource=resource),
    )


def _package(path: str) -> str:
    folder, found, _ = f"/{path}".rpartition("/src/")
    return f"{folder}/" if found else path


def _file_crate(path: str, votes: dict[str, Counter[str]]) -> str | None:
    if match := _STANDARD.search(path) or _PUBLISHED.search(path):
        return _PARTS_OF.get(match[1], match[1]).replace("-", "_")
    # The file's own names come first: a package may hold a library and several programs.
    if tally := votes.get(path) or votes.get(_package(path)):
        return tally.most_common(1)[0][0]
    folders = _WORKSPACE.findall(path)
    return folders[-1].replace("-", "_") if folders else None
