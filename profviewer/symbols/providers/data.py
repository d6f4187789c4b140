"""What lies at the addresses that a build's code refers to."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Callable, Sequence

import numpy as np

from profviewer.symbols.base import Datum, Symbol
from profviewer.symbols.binary.base import ObjectFile, reading
from profviewer.symbols.binary.table import SymbolTable
from profviewer.symbols.demangle import demangle
from profviewer.system.patterns import lazy_pattern

_MADE_UP_NAME = lazy_pattern(r"\.L|anon\.|str\.|\.str|fun_")  # a compiler's, for a literal
_LITERAL_BYTES = 1024  # enough for a jump table of 256 cases
_MOST_HASHED_BYTES = 1 << 20
_NEAR_BYTES = 1024
_MOST_ALIASES = 8

FunctionsAt = Callable[[Sequence[int]], list[tuple[Symbol, list[str]] | None]]
"""Gives the function at each address, with its linkage names."""


class BuildData:
    """Names data from the symbols of all a build's files, and reads it from the one with code."""

    def __init__(
        self, file: ObjectFile, files: Sequence[ObjectFile], functions: FunctionsAt
    ) -> None:
        self._file, self._files, self._functions = file, files, functions
        self._value = functools.cache(self._read_value)

    def at(self, addresses: Sequence[int]) -> list[Datum | None]:
        with reading(self._file.path):
            slots = self._file.slots(addresses)
            own = [target for target in slots.values() if isinstance(target, int)]
            found = self._placed([*addresses, *own])
        for slot, target in slots.items():
            if isinstance(target, str):
                found[slot] = Datum(f"{demangle(target)}@got", 0)
            elif (datum := found.get(target)) and datum.is_symbol:
                found[slot] = datum._replace(name=f"{datum.name}@got", content=b"")
        return list(map(found.get, addresses))

    def _placed(self, addresses: list[int]) -> dict[int, Datum]:
        found = {}
        for at, function in zip(addresses, self._functions(addresses), strict=True):
            if function and not _MADE_UP_NAME.match(function[0].name):
                offset = at - function[0].address
                aliases = tuple((demangle(name), offset) for name in function[1][1:_MOST_ALIASES])
                found[at] = Datum(function[0].name, offset, is_code=True, other_names=aliases)
        rest = [at for at in addresses if at not in found]
        table = self._variables
        rows = table.find(np.array(rest, np.int64)).tolist()
        for at, row in zip(rest, rows, strict=True):
            # The end of a section's last array lies just outside that section.
            if placed := self._file.in_section(at) or self._file.in_section(at - 1):
                found[at] = self._named(at, placed, table.symbol(row) if row >= 0 else None)
        return found

    def _named(self, address: int, placed: Datum, variable: Symbol | None) -> Datum:
        placed = placed._replace(other_names=self._beside(address))
        if variable is None or _MADE_UP_NAME.match(variable.name):
            value = self._file.data_at(address, _LITERAL_BYTES) if placed.content else b""
            return placed._replace(value=value)
        return placed._replace(
            name=demangle(variable.name),
            offset=address - variable.address,
            is_symbol=True,
            value=self._value(variable),
        )

    def _beside(self, address: int) -> tuple[tuple[str, int], ...]:
        """Spell an address from the variable that has just ended, and from the next one."""
        table = self._variables
        before = table.find(np.array([address - 1])).item()
        after = int(table.starts.searchsorted(address, "right"))
        rows = [before] if before >= 0 and table.ends[before] == address else []
        if after < len(table.starts) and table.starts[after] - address <= _NEAR_BYTES:
            rows.append(after)
        return tuple((demangle(s.name), address - s.address) for s in map(table.symbol, rows))

    def _read_value(self, variable: Symbol) -> bytes:
        if variable.name.startswith("reltable."):
            return b""  # LLVM's table of pointers, as distances from itself
        size = variable.size or 0
        data = self._file.initial_value(variable.address, min(size, _MOST_HASHED_BYTES))
        if size <= 8:
            return data
        return size.to_bytes(8, "little") + hashlib.blake2b(data, digest_size=8).digest()

    @functools.cached_property
    def _variables(self) -> SymbolTable:
        tables = (table for file in self._files if (table := file.variables) is not None)
        return max(tables, key=lambda table: len(table.starts), default=SymbolTable.of([]))
