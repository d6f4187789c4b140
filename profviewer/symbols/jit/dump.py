"""A jitdump as a source of symbols, lines and machine code."""

from __future__ import annotations

import bisect
import functools
import re
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from profviewer.model.profile import Lib
from profviewer.symbols.base import Code, Lookup, Symbol
from profviewer.symbols.jit.records import DumpFile, Load

if TYPE_CHECKING:
    from profviewer.symbols.jit.lines import JitLineReader, JitLines

_DUMP_NAME = re.compile(r"jit-\d+(-\w+)?\.dump")


def is_jitdump(lib: Lib) -> bool:
    return lib.debug_id.upper().startswith("4454494A") or bool(_DUMP_NAME.fullmatch(lib.name))


class JitDump:
    """The names, lines and code of JIT functions, from a jitdump file.

    Opening reads only the header, so a dump of another run is cheap to reject by its id.
    """

    def __init__(self, path: Path) -> None:
        self._file = DumpFile(path)
        self._tables: dict[int, JitLines] = {}
        self.arch = self._file.arch
        self.code_id = self._file.id.hex()
        self.debug_id = uuid.UUID(bytes_le=self._file.id[:16]).hex.upper() + "0"

    @property
    def truncated(self) -> bool:
        """Whether the file ends in a broken record. What comes before it is used."""
        return self._scan[1]

    def lookup(self, addresses: Sequence[int]) -> list[Lookup | None]:
        """An address past the dump's last is taken for a call's target at run time."""
        return [self._lookup(address) for address in addresses]

    def code(self, address: int, size: int) -> Code | None:
        load = self._load_at(address)
        if load is None or load.address != address:
            return None
        return Code(self.arch, self._file.code(load), load.load_address)

    def symbol_at(self, load_address: int) -> Symbol | None:
        """Return the code that started here at run time, unless the place was reused."""
        load = self._by_load_address.get(load_address)
        return load and Symbol(load.address, load.size, load.name)

    def close(self) -> None:
        self._file.close()

    def _lookup(self, address: int) -> Lookup | None:
        load = self._load_at(address)
        if load is None:
            symbol = self.symbol_at(address)
            return None if symbol is None else Lookup(symbol)
        table = self._tables.get(load.address)
        if table is None:
            table = self._tables[load.address] = self._lines.table(load)
        symbol = Symbol(load.address, load.size, load.name)
        return Lookup(symbol, table.at(address - load.address), table.note)

    def _load_at(self, address: int) -> Load | None:
        loads = self._scan[0]
        index = bisect.bisect_right(loads, address, key=lambda load: load.address) - 1
        return loads[index] if index >= 0 and address < sum(loads[index][:2]) else None

    @functools.cached_property
    def _scan(self) -> tuple[list[Load], bool]:
        return self._file.scan()

    @functools.cached_property
    def _lines(self) -> JitLineReader:
        from profviewer.symbols.jit.lines import JitLineReader

        return JitLineReader(self._file, self._scan[0])

    @functools.cached_property
    def _by_load_address(self) -> dict[int, Load | None]:
        found: dict[int, Load | None] = {}
        for load in self._scan[0]:
            earlier = found.setdefault(load.load_address, load)
            if earlier is not None and earlier.name != load.name:
                found[load.load_address] = None
        return found
