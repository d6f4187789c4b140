"""One build's symbols, lines and code, gathered from its binary and debug files."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from profviewer.errors import ProfileError
from profviewer.model.table import Ints
from profviewer.symbols.base import Code, Datum, Lookup, SourceFrame, Symbol
from profviewer.symbols.binary.base import Chain, ObjectFile, Rank, reading
from profviewer.symbols.binary.table import SymbolTable
from profviewer.symbols.demangle import demangle, source_name
from profviewer.symbols.native.host import ParserHost
from profviewer.symbols.providers.by_name import NameIndex
from profviewer.symbols.providers.data import BuildData
from profviewer.symbols.providers.naming import Naming
from profviewer.symbols.search import Search


class Function:
    """A symbol, with all its linkage names and the kind of table that it came from."""

    def __init__(self, table: SymbolTable, row: int, rank: Rank) -> None:
        self.aliases = table.aliases(row)
        self.table, self.rank = table, rank
        self.symbol = table.symbol(row, demangle(self.aliases[0]))


class BinarySource:
    """The symbols, lines and code of one build, from its binary and debug files.

    A damaged part of a file is noted in `problems` and skipped; the rest still serves.
    """

    def __init__(self, files: Sequence[ObjectFile], host: ParserHost, search: Search) -> None:
        self.files = files
        self.code_file = next((file for file in files if file.segments), None)
        # Imported on use, since many profiles come with no binary.
        from profviewer.symbols.providers.debug_lines import DebugLines

        self.lines = next((DebugLines(f, files, host, search) for f in files if f.has_lines), None)
        self._naming = Naming(files, self.lines)
        self._data = self.code_file and BuildData(self.code_file, files, self._with_aliases)
        self._index = NameIndex(files)
        self._failed: dict[tuple[Path, Rank], str] = {}
        self._frames: dict[tuple[SymbolTable, object], SourceFrame] = {}
        self._shown_name = functools.cache(self._source_name)
        self._lookups: dict[int, Lookup | None] = {}

    @property
    def problems(self) -> list[str]:
        return [*self._failed.values(), *(self.lines.problems if self.lines else ())]

    def read_ahead(self) -> None:
        """Read the symbol tables and the index. A lookup meets any fault again, and notes it."""
        for file in self.files:
            with contextlib.suppress(ProfileError), reading(file.path):
                file.symbols(Rank.FULL, np.zeros(0, np.int64))
        if self.lines:
            self.lines.read_ahead()

    def look_up_ahead(self, addresses: Sequence[int]) -> None:
        """Not without an index: the reader is then chosen by how much is asked at once."""
        if self.lines is None or self.lines.has_cached_index():
            with contextlib.suppress(ProfileError), reading(self.files[0].path):
                self.lookup([at for at in addresses if 0 <= at < 2**62])

    def functions(self, addresses: Sequence[int]) -> list[Function | None]:
        wanted = np.array(addresses, np.int64)
        found: list[Function | None] = [None] * len(wanted)
        pending = np.arange(len(wanted))
        for rank, file in ((rank, file) for rank in Rank for file in self.files):
            if not len(pending) or (file.path, rank) in self._failed:
                continue
            if rank is Rank.UNWIND and self._are_all_data(wanted[pending]):
                break  # this table is slow to make
            try:
                with reading(file.path):
                    if (table := file.symbols(rank, wanted[pending])) is None:
                        continue
                    rows = table.find(wanted[pending])
                    hit = rows >= 0
                    made = {r: Function(table, r, rank) for r in set(rows[hit].tolist())}
            except ProfileError as error:
                self._failed[file.path, rank] = str(error)
                continue
            for index, row in zip(pending[hit].tolist(), rows[hit].tolist(), strict=True):
                found[index] = made[row]
            pending = pending[~hit]
        return found

    def _are_all_data(self, addresses: Ints) -> bool:
        return self.code_file is not None and not any(
            ((addresses >= start) & (addresses < start + size)).any()
            for start, _, size in self.code_file.segments
        )

    def lookup(self, addresses: Sequence[int]) -> list[Lookup | None]:
        if new := [address for address in addresses if address not in self._lookups]:
            self._lookups.update(zip(new, self._look_up(new), strict=True))
        return [self._lookups[address] for address in addresses]

    def _look_up(self, addresses: Sequence[int]) -> list[Lookup | None]:
        functions = self.functions(addresses)
        names = {
            function: self._name(function) for function in dict.fromkeys(functions) if function
        }
        symbols = {
            f: f.symbol._replace(name=name) if name else f.symbol for f, name in names.items()
        }
        plain: dict[Function | None, Lookup] = {f: Lookup(symbol) for f, symbol in symbols.items()}
        results = list(map(plain.get, functions))
        if unknown := [index for index, function in enumerate(functions) if function is None]:
            slots = self._slot_targets([addresses[index] for index in unknown])
            for index in unknown:
                results[index] = slots.get(addresses[index])
        asked = [(i, f) for i, f in enumerate(functions) if f and f.rank != Rank.STUBS]
        if self.lines is None or not asked:
            return results
        chains = self.lines.chains([addresses[index] for index, _ in asked])
        made: dict[tuple[object, ...], Lookup] = {}  # most lines have several instructions
        last: tuple[Function, Chain] | None = None
        for (index, function), chain in zip(asked, chains, strict=True):
            if (function, chain) != last:
                last = function, chain
                if (found := made.get(key := (function, *chain))) is None:
                    frames = self._source_frames(function, chain, names[function])
                    found = made[key] = Lookup(symbols[function], frames)
            results[index] = found
        return results

    def _name(self, function: Function) -> str | None:
        # A damaged name elsewhere in the table costs only the better name.
        with contextlib.suppress(ProfileError), reading(self.files[0].path):
            return self._naming.name(function.table, function.symbol.address, function.aliases)
        return None

    def _source_name(self, table: SymbolTable, symbol: str) -> str:
        if symbol and "17h" in symbol:
            with contextlib.suppress(ProfileError), reading(self.files[0].path):
                symbol = self._naming.instance(table, symbol) or symbol
        return source_name(symbol or "(unnamed)")

    def _slot_targets(self, addresses: list[int]) -> dict[int, Lookup]:
        if (file := self.code_file) is None:
            return {}
        try:
            with reading(file.path):
                slots = file.slots(addresses)
        except ProfileError as error:
            self._failed[file.path, Rank.STUBS] = str(error)
            return {}
        own = {slot: target for slot, target in slots.items() if isinstance(target, int)}
        found = {
            slot: Lookup(function.symbol)
            for slot, function in zip(own, self.functions(list(own.values())), strict=True)
            if function is not None
        }
        return found | {
            slot: Lookup(Symbol(slot, None, demangle(name) + "@got"))
            for slot, name in slots.items()
            if isinstance(name, str)
        }

    def _source_frames(
        self, function: Function, chain: Chain, name: str | None
    ) -> tuple[SourceFrame, ...]:
        if not any(file for _, file, _ in chain):
            return ()
        if function.rank != Rank.UNWIND or not chain[-1][0]:
            # The symbol has the full name, where debug information may have only its last part.
            chain = [*chain[:-1], (name or function.aliases[0], *chain[-1][1:])]
        frames, table = [], function.table
        for link in chain:
            if (frame := self._frames.get((table, link))) is None:
                frame = SourceFrame(self._shown_name(table, link[0]), link[1], link[2])
                self._frames[table, link] = frame
            frames.append(frame)
        return tuple(frames)

    def code(self, address: int, size: int) -> Code | None:
        if self.code_file is None:
            return None
        with reading(self.code_file.path):
            return self.code_file.code(address, size)

    def data(self, addresses: Sequence[int]) -> list[Datum | None]:
        return self._data.at(addresses) if self._data else [None] * len(addresses)

    def _with_aliases(self, addresses: Sequence[int]) -> list[tuple[Symbol, list[str]] | None]:
        return [(each.symbol, each.aliases) if each else None for each in self.functions(addresses)]

    def named(self, name: str) -> list[Symbol] | None:
        starts = self._index.starts_of(name)
        if not starts and not self._index.is_complete:
            return None
        functions = filter(None, self.functions(starts))
        return [f.symbol._replace(name=self._name(f) or f.symbol.name) for f in functions]

    def producer(self, address: int) -> str | None:
        found = self.lines.producer(address) if self.lines else None
        with reading(self.files[0].path):
            return found or self.files[0].compilers
