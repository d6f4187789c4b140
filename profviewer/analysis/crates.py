"""Rust crates as resources. Frames keep their libs, so assembly is not affected."""

from __future__ import annotations

import re

import numpy as np

from profviewer.model.builder import Interner
from profviewer.model.profile import Profile
from profviewer.model.table import NONE
from profviewer.model.tables import ResourceKind, Resources

_STANDARD = re.compile(r"(?:/rustc/\w+/|rust-lang/rust:|/rustlib/src/rust/)library/(\w+)/")
_PUBLISHED = re.compile(
    r"(?:/registry/src/[^/]+/|^cargo:[^:]+:|/rust/deps/|/vendor/)([\w-]+?)-\d+\.\d+\.\d+[^/:]*[/:]"
)
_WORKSPACE = re.compile(r"([\w-]+)/src/")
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
    votes: dict[str, dict[str, int]] = {}
    for name, source, _ in rows:
        if source != NONE and is_rust[source] and (match := _FIRST_PATH.match(name)):
            tally = votes.setdefault(_package(paths[source]), {})
            tally[match[1]] = tally.get(match[1], 0) + 1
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
        return match[1] if rust and (match := _FIRST_PATH.search(name)) else None

    return [crate(*row) for row in rows]


def with_crate_resources(profile: Profile) -> Profile:
    crates: Interner[str] = Interner()
    numbers = np.array([NONE if c is None else crates[c] for c in func_crates(profile)], np.int32)
    added = Resources(
        name=np.arange(len(crates)) + len(profile.strings),
        kind=np.full(len(crates), ResourceKind.LIBRARY),
    )
    resource = np.where(numbers == NONE, profile.funcs.resource, numbers + len(profile.resources))
    return profile.replace(
        strings=[*profile.strings, *crates],
        resources=Resources.concat([profile.resources, added]),
        funcs=profile.funcs.replace(resource=resource),
    )


def _package(path: str) -> str:
    return path.rpartition("src/")[0]


def _file_crate(path: str, votes: dict[str, dict[str, int]]) -> str | None:
    if match := _STANDARD.search(path) or _PUBLISHED.search(path):
        return match[1].replace("-", "_")
    if tally := votes.get(_package(path)):
        return max(tally, key=tally.__getitem__)
    folders = _WORKSPACE.findall(path)
    return folders[-1].replace("-", "_") if folders else None
