"""A jitdump as a source of symbols, lines and machine code."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from profviewer.model.profile import Lib
from profviewer.symbols.base import Code, Lookup, Symbol, SymbolSource
from profviewer.symbols.identity import elf_debug_id
from profviewer.symbols.jit.records import DumpFile, Load
from profviewer.symbols.ranges import row_covering
from profviewer.system.patterns import lazy_pattern

if TYPE_CHECKING:
    from profviewer.symbols.jit.lines import JitLines

_DUMP_NAME = lazy_pattern(r"jit-\d+(-\w+)?\.dump")


def is_jitdump(lib: Lib) -> bool:
    return lib.debug_id.upper().startswith("4454494A") or bool(_DUMP_NAME.fullmatch(lib.name))


class JitDump(SymbolSource):
    """The names, lines and code of JIT functions, from a jitdump file.

    Opening reads only the header, so a dump of another run is cheap to reject by its id.
    """

    def __init__(self, path: Path) -> None:
        self._file = DumpFile(path)
        self.arch = self._file.arch
        self.code_id = self._file.id.hex()
        self.debug_id = elf_debug_id(self._file.id)

    @property
    def truncated(self) -> bool:
        """Whether the file ends in a broken record. What comes before it is used."""
        return self._scan[1]

    def lookup(self, addresses: Sequence[int]) -> list[Lookup | None]:
        """An address past the dump's last is taken for a call's target at run time."""
        return [self._lookup(address) for address in addresses]

    def code(self, address: int, size: int) -> Code | None:
        load = row_covering(self._scan[0], address)
        if load is None or load.address != address:
            return None
        return Code(self.arch, self._file.code(load), load.load_address)

    def symbol_at(self, load_address: int) -> Symbol | None:
        """Return the code that started here at run time, unless the place was reused."""
        load = self._by_load_address.get(load_address)
        return load and load.symbol

    def close(self) -> None:
        self._file.close()

    def _lookup(self, address: int) -> Lookup | None:
        load = row_covering(self._scan[0], address)
        if load is None:
            symbol = self.symbol_at(address)
            return None if symbol is None else Lookup(symbol)
        table = self._lines_of(load)
        return Lookup(load.symbol, table.at(address - load.address), table.note)

    @functools.cached_property
    def _scan(self) -> tuple[list[Load], bool]:
        return self._file.scan()

    @functools.cached_property
    def _lines_of(self) -> Callable[[Load], JitLines]:
        from profviewer.symbols.jit.lines import JitLineReader

        return functools.cache(JitLineReader(self._file, self._scan[0]).table)

    @functools.cached_property
    def _by_load_address(self) -> dict[int, Load | None]:
        found: dict[int, Load | None] = {}
        for load in self._scan[0]:
            earlier = found.setdefault(load.load_address, load)
            if earlier is not None and earlier.name != load.name:
                found[load.load_address] = None
        return found
