"""Names for the symbols whose demangled name is not the whole truth.

Rust's legacy mangling spells all instances of a generic alike, but for a hash. And a linker may
fold functions with the same code into one, which then has the samples of them all.
"""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from profviewer.symbols.binary.base import ObjectFile
from profviewer.symbols.binary.table import SymbolTable
from profviewer.symbols.demangle import (
    MANGLED_STARTS,
    bare_name,
    demangle_with_hash,
    folded_name,
    rust_path,
    source_name,
    without_clone_suffix,
)

if TYPE_CHECKING:
    from profviewer.symbols.providers.debug_lines import DebugLines


class Naming:
    """Tells the name of a function of one build, where its symbol alone would mislead."""

    def __init__(self, files: Sequence[ObjectFile], lines: DebugLines | None) -> None:
        self._files, self._lines = files, lines
        self._addresses = functools.cache(_instance_addresses)
        self._instances: dict[str, str | None] = {}

    def name(self, table: SymbolTable, address: int, aliases: Sequence[str]) -> str | None:
        """Return None if the first alias says it all."""
        name = self.instance(table, aliases[0])
        if len(aliases) > 1 and (others := self._folded(address, aliases)):
            return folded_name(name or source_name(aliases[0]), others)
        return name

    def instance(self, table: SymbolTable, symbol: str) -> str | None:
        """Name one of several instances. The hash stays, for the case that the rest is alike."""
        if symbol not in self._instances:
            self._instances[symbol] = self._instance(table, without_clone_suffix(symbol))
        return self._instances[symbol]

    def _instance(self, table: SymbolTable, symbol: str) -> str | None:
        if rust_path(symbol) is None or (address := self._addresses(table).get(symbol)) is None:
            return None
        name, rust_hash = demangle_with_hash(symbol)
        declared = self._lines.declared_name(address, symbol) if self._lines else None
        stem, bracket, arguments = (declared or "").partition("<")
        if stem.startswith("{closure#") and name.endswith("{{closure}}"):
            name = name.removesuffix("{{closure}}") + stem
        if stem and name.endswith(f"::{stem}"):
            name += bracket + arguments
        return name + rust_hash

    def _folded(self, address: int, aliases: Sequence[str]) -> list[str]:
        """Return the other functions at the address, without the first one's mere aliases."""
        own = source_name(aliases[0])
        others = {alias: name for alias in aliases if (name := source_name(alias)) != own}
        if not others:
            return []
        may_fold = all(file.may_be_folded for file in self._files)
        first = aliases[0]

        def is_function(alias: str) -> bool:
            # rustc itself merges equal functions, and Rust has no way to declare an alias.
            if _is_rust(alias) and _is_rust(first):
                return True
            return may_fold and (
                (_is_never_alias(alias) and _is_never_alias(first))
                or self._are_both_defined(address, alias, first)
            )

        return sorted({name for alias, name in others.items() if is_function(alias)})

    def _are_both_defined(self, address: int, *symbols: str) -> bool:
        """An alias has no body of its own in the debug information."""
        defined = self._lines.defined_functions(address) if self._lines else set()
        return defined.issuperset(map(without_clone_suffix, symbols))


def _instance_addresses(table: SymbolTable) -> dict[str, int]:
    """Return where the legacy Rust symbols are that share their path with another."""
    symbols = {without_clone_suffix(name): at for at, name in table.names() if "17h" in name}
    paths = list(map(rust_path, symbols))
    counts = Counter(paths)
    return {
        symbol: symbols[symbol]
        for symbol, path in zip(symbols, paths, strict=True)
        if path and counts[path] > 1
    }


def _is_rust(symbol: str) -> bool:
    # The allocator's shims do have a second name.
    is_mangled = symbol.startswith(("_R", "__R")) or rust_path(symbol) is not None
    return is_mangled and "__rust" not in symbol and source_name(symbol) != symbol


def _is_never_alias(symbol: str) -> bool:
    """C libraries alias freely. In C++, only destructors and allocators commonly are aliases."""
    name = source_name(symbol)
    if not symbol.startswith(MANGLED_STARTS) or name == symbol:
        return False
    return not bare_name(name).startswith("~") and not name.startswith(
        ("operator new", "operator delete")
    )
