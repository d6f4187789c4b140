"""Finding functions: by key, by what the user typed, and by frame filter."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Callable, Iterable

import numpy as np

from profviewer.analysis.cache import lazy
from profviewer.analysis.frame_filters.kinds import FRAME_FILTERS
from profviewer.analysis.owners.ownership import OUTSIDE_NAME
from profviewer.analysis.query import FuncKey
from profviewer.errors import ProfileError
from profviewer.model.profile import Profile
from profviewer.model.table import Bools, Ints, follow
from profviewer.model.tables import Funcs, ResourceKind
from profviewer.runtimes.base import Varies
from profviewer.runtimes.numbers import split_numbers
from profviewer.runtimes.registry import is_generated, parse_name

_FEW_LOOKUPS = 4  # read all names in less time than indexing them takes


def with_collapsed_funcs(profile: Profile) -> Profile:
    """Append the function that each resource collapses into, in the resources' order.

    The last function is the one that all stacks without the user's code collapse into.
    """
    resources = profile.resources
    collapsed = Funcs(
        name=resources.name,
        resource=np.arange(len(resources)),
        is_js=resources.kind >= ResourceKind.ADDON,
    )
    outside = Funcs(name=np.array([len(profile.strings)]))
    return profile.replace(
        strings=[*profile.strings, OUTSIDE_NAME],
        funcs=Funcs.concat([profile.funcs, collapsed, outside]),
    )


def first_collapsed_func(profile: Profile) -> int:
    return len(profile.funcs) - len(profile.resources) - 1


def outside_func(profile: Profile) -> int:
    return len(profile.funcs) - 1


def _places(names: list[str], name: str) -> list[int]:
    places = [-1]
    with contextlib.suppress(ValueError):
        while True:
            places.append(names.index(name, places[-1] + 1))
    return places[1:]


class FuncIndex:
    """Turns names, keys and searches into rows of a profile's table of functions."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._keys: dict[int, FuncKey] = {}
        self._found: dict[FuncKey, tuple[int, ...]] = {}
        self._lookups = itertools.count()

    @lazy
    def names(self) -> list[str]:
        return self._profile.texts(self._profile.funcs.name)

    @lazy
    def _by_name(self) -> tuple[Ints, Ints]:
        """The names' hashes in order, and their functions. A dictionary takes longer to fill."""
        hashes = np.fromiter(map(hash, self.names), np.int64, len(self.names))
        order = hashes.argsort()
        return hashes[order], order

    def key(self, func: int) -> FuncKey:
        if func not in self._keys:
            profile = self._profile
            line, column = profile.funcs.line.item(func), profile.funcs.column.item(func)
            self._keys[func] = FuncKey(
                profile.func_name(func),
                profile.func_resource(func),
                profile.func_file(func),
                None if line < 0 else line,
                None if column < 0 else column,
            )
        return self._keys[func]

    def find(self, key: FuncKey) -> tuple[int, ...]:
        """Return the functions of that name which agree best with the rest of the key."""
        if key not in self._found:
            found = self.named(key.name)
            if not any(self._profile.func_file(func) == key.file for func in found):
                found = self.formerly(key) or found
            for field in ("resource", "file", "line", "column"):
                wanted = getattr(key, field)
                found = [f for f in found if getattr(self.key(f), field) == wanted] or found
            self._found[key] = tuple(found)
        return self._found[key]

    def formerly(self, key: FuncKey) -> list[int]:
        """Return the functions that have this key as recorded, before they get their own names.

        A view has such keys if it was stored by a release that left those names as they were.
        """
        return self._mapped_from(key) or self._compiled_as(key)

    def _mapped_from(self, key: FuncKey) -> list[int]:
        profile, generated = self._profile, self._profile.funcs.generated
        if key.line is None or key.column is None:
            return []
        source, line, column = (
            follow(getattr(profile.locations, name), generated)
            for name in ("source", "line", "column")
        )
        there = np.flatnonzero((line == key.line) & (column == key.column)).tolist()
        return [func for func in there if profile.source_path(source.item(func)) == key.file]

    def _compiled_as(self, key: FuncKey) -> list[int]:
        jit = parse_name(key.name, generated=is_generated(key.resource or ""))
        name = jit.function.name if jit else key.name
        bare, _ = split_numbers(name, Varies.COMPILATION, Varies.BUILD)
        found = next((self.named(n) for n in (name, bare) if n != key.name and self.named(n)), [])
        if len(found) < 2:
            return found
        # Only the name of its code tells one of Julia's methods from another.
        frames, symbols = self._profile.frames, self._profile.native_symbols
        is_named = np.array([each == key.name for each in self._profile.texts(symbols.name)], bool)
        compiled = set(frames.func[follow(is_named, frames.native_symbol, False)].tolist())
        return [func for func in found if func in compiled] or found

    def named(self, name: str) -> list[int]:
        if next(self._lookups) < _FEW_LOOKUPS:
            return _places(self.names, name)
        hashes, funcs = self._by_name
        alike = funcs[hashes.searchsorted(hash(name)) : hashes.searchsorted(hash(name), "right")]
        return [func for func in sorted(alike.tolist()) if self.names[func] == name]

    def mask(self, keys: Iterable[FuncKey]) -> Bools:
        mask = np.zeros(len(self._profile.funcs), np.bool_)
        mask[[func for key in keys for func in self.find(key)]] = True
        return mask

    def search(self, text: str, regex: bool = False) -> list[Bools]:
        """Return, for each term of a search, the functions whose name, file or resource match."""
        if not regex:
            terms = [term for part in text.lower().split(",") if (term := part.strip())]
            return [self._matching(lambda s, t=term: t in s, self._lowered) for term in terms]  # type: ignore[misc]
        try:
            pattern = re.compile(text, re.IGNORECASE)
        except (re.error, OverflowError) as error:
            raise ProfileError(f"{text!r} is not a regular expression: {error}") from error
        return [self._matching(pattern.search, self._searched)] if text else []

    def shown_by(self, only: str) -> Bools:
        """Return the functions that a frame filter keeps."""
        return FRAME_FILTERS[only].shown(self._profile)

    @lazy
    def _searched(self) -> list[list[str]]:
        profile = self._profile
        return [
            self.names,
            profile.texts(profile.sources.path),
            profile.texts(profile.resources.name),
        ]

    @lazy
    def _lowered(self) -> list[list[str]]:
        return [list(map(str.lower, texts)) for texts in self._searched]

    def _matching(self, test: Callable[[str], object], columns: list[list[str]]) -> Bools:
        names, files, resources = (
            np.fromiter(map(bool, map(test, texts)), np.bool_, len(texts)) for texts in columns
        )
        funcs = self._profile.funcs
        return names | follow(files, funcs.source, False) | follow(resources, funcs.resource, False)
