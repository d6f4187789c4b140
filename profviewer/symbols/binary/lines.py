"""Reads a file's debug information: through symbolic, which is fast, and where that fails, ours."""

from __future__ import annotations

from collections.abc import Sequence

from profviewer.errors import ProfileError
from profviewer.symbols.binary.base import Chain, ObjectFile, reading
from profviewer.symbols.binary.elf import ElfFile
from profviewer.symbols.dwarf.companions import Companions, shared_link
from profviewer.symbols.dwarf.reader import DwarfReader
from profviewer.symbols.dwarf.sections import Sections
from profviewer.symbols.native.host import ParserHost
from profviewer.symbols.search import Search


class LineReader:
    """`build` is every file that was found of the build."""

    def __init__(
        self, file: ObjectFile, build: Sequence[ObjectFile], host: ParserHost, search: Search
    ) -> None:
        self.file = file
        self._host = host
        self._failures: list[str] = []
        self._use_symbolic = True
        self._has_answered = False
        self._companions = self._dwarf = None
        if isinstance(file, ElfFile):
            self._companions = Companions(file, [other.path for other in build], search)
            self._dwarf = DwarfReader(Sections(file.elf), self._companions)

    @property
    def problems(self) -> list[str]:
        return self._failures + (self._companions.problems if self._companions else [])

    @property
    def is_useful(self) -> bool:
        return self._has_answered or not self.problems

    @property
    def is_self_contained(self) -> bool:
        """Whether a copy of the file would give the same answers."""
        return not (self._companions and self._companions.is_used)

    def chains(self, addresses: list[int]) -> list[Chain]:
        """Damage is noted in `problems`, and ends the use of the reader that met it."""
        chains: list[Chain] = [[] for _ in addresses]
        if self._use_symbolic:
            try:
                chains = self._from_symbolic(addresses)
            except ProfileError as error:
                self._use_symbolic = False
                if self._dwarf is None:
                    self._failures.append(str(error))
        if self._dwarf is not None:
            try:
                self._fill(self._dwarf, addresses, chains)
            except ProfileError as error:
                self._dwarf = None
                self._failures.append(str(error))
        self._has_answered = self._has_answered or any(chains)
        return chains

    def _from_symbolic(self, addresses: list[int]) -> list[Chain]:
        file = self.file
        with reading(file.path):
            # symbolic gives no names for entries that dwz has moved to another file.
            if isinstance(file, ElfFile) and shared_link(file.elf):
                return [[] for _ in addresses]
        version = str(file.file.stamp)
        texts, rows = self._host.call("chains", file.path, version, file.debug_id, addresses)
        file.file.check()
        return [
            [(texts[name], texts[path], line or None) for name, path, line in row] for row in rows
        ]

    def _fill(self, dwarf: DwarfReader, addresses: list[int], chains: list[Chain]) -> None:
        """symbolic skips split units, and functions that have lines but no entry."""
        with reading(self.file.path):
            for index, address in enumerate(addresses):
                if not chains[index]:
                    self._host.progress.check()
                    chains[index] = dwarf.chain(address + self.file.base)

    def checksum(self, source: str) -> tuple[str, str] | None:
        if self._dwarf is None:
            return None
        with reading(self.file.path):
            digest = self._dwarf.checksums.get(source)
        return None if digest is None else ("md5", digest)
