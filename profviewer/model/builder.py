"""Builds a profile row by row, giving equal rows one number. Importers share it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from profviewer.model.profile import Category, Lib, Profile
from profviewer.model.table import NONE, Ints, Table
from profviewer.model.tables import (
    Frames,
    Funcs,
    NativeSymbols,
    ResourceKind,
    Resources,
    Sources,
    Stacks,
)

K = TypeVar("K", bound=Hashable)
T = TypeVar("T", bound=Table)


class Interner(dict[K, int], Generic[K]):
    """`interner[key]` is the key's number, in order of first use; `list(interner)` the keys."""

    def __missing__(self, key: K) -> int:
        self[key] = number = len(self)
        return number

    def number_all(self, keys: Sequence[K]) -> Ints:
        return np.fromiter(map(self.__getitem__, keys), np.int32, len(keys))


class ProfileBuilder:
    """Each method returns the number of a row, which it adds if it is new."""

    def __init__(self, categories: Iterable[Category] = (Category("Other"),)) -> None:
        self.strings: Interner[str] = Interner()
        self.categories = list(categories)
        self._libs: dict[str, tuple[int, Lib]] = {}
        self._resources: Interner[tuple[int, ...]] = Interner()
        self._sources: Interner[tuple[int, ...]] = Interner()
        self._symbols: Interner[tuple[int, ...]] = Interner()
        self._funcs: Interner[tuple[int, ...]] = Interner()
        self._frames: Interner[tuple[float, ...]] = Interner()
        self._stacks: Interner[tuple[int, int]] = Interner()

    def string(self, text: str | None) -> int:
        return NONE if text is None else self.strings[text]

    def category(self, name: str, color: str = "grey") -> int:
        for index, category in enumerate(self.categories):
            if category.name == name:
                return index
        self.categories.append(Category(name, color))
        return len(self.categories) - 1

    def lib(self, lib: Lib) -> int:
        return self._libs.setdefault(lib.key, (len(self._libs), lib))[0]

    def resource(self, name: str, kind: int = ResourceKind.LIBRARY, host: str | None = None) -> int:
        return self._resources[self.strings[name], int(kind), self.string(host)]

    def source(
        self,
        path: str,
        id: str | None = None,
        content: str | None = None,
        map_url: str | None = None,
    ) -> int:
        return self._sources[self.strings[path], *map(self.string, (id, content, map_url))]

    def native_symbol(self, lib: int, address: int, name: str, size: int = NONE) -> int:
        return self._symbols[lib, address, self.strings[name], size]

    def func(
        self,
        name: str,
        *,
        resource: int = NONE,
        source: int = NONE,
        line: int = NONE,
        column: int = NONE,
        is_js: bool = False,
        relevant_for_js: bool = False,
    ) -> int:
        return self._funcs[
            self.strings[name], resource, source, line, column, is_js, relevant_for_js
        ]

    def frame(
        self,
        func: int,
        *,
        lib: int = NONE,
        address: int = NONE,
        native_symbol: int = NONE,
        inline_depth: int = 0,
        line: int = NONE,
        column: int = NONE,
        category: int = NONE,
        subcategory: int = 0,
        window_id: float = 0,
    ) -> int:
        code = (func, lib, address, native_symbol, inline_depth, line, column)
        return self._frames[*code, category, subcategory, window_id]

    def stack(self, parent: int, frame: int) -> int:
        return self._stacks[parent, frame]

    def stack_of(self, frames: Iterable[int], parent: int = NONE) -> int:
        """Return the stack of these frames, given root first; NONE if there are none."""
        stacks = self._stacks
        for frame in frames:
            parent = stacks[parent, frame]
        return parent

    def build(self, **fields: Any) -> Profile:
        """Make the profile. `fields` adds threads and the like, or overrides a table."""
        built: dict[str, Any] = {
            "strings": list(self.strings),
            "categories": tuple(self.categories),
            "libs": tuple(lib for _, lib in self._libs.values()),
            "resources": _table(Resources, self._resources, "name kind host"),
            "sources": _table(Sources, self._sources, "path id content map_url"),
            "native_symbols": _table(NativeSymbols, self._symbols, "lib address name size"),
            "funcs": _table(
                Funcs, self._funcs, "name resource source line column is_js relevant_for_js"
            ),
            "frames": _table(
                Frames,
                self._frames,
                "func lib address native_symbol inline_depth line column "
                "category subcategory window_id",
            ),
            "stacks": _table(Stacks, self._stacks, "parent frame"),
        }
        return Profile(**built | fields)


def _table(kind: type[T], rows: Iterable[tuple[Any, ...]], names: str) -> T:
    columns: dict[str, Any] = dict(zip(names.split(), zip(*rows, strict=True), strict=False))
    return kind(**columns)
