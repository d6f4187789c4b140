"""Reads a file's debug information: through symbolic or our own reader, whichever suits."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Sequence

from profviewer.errors import ProfileError
from profviewer.symbols import indexes
from profviewer.symbols.binary.base import Chain, ObjectFile, reading
from profviewer.symbols.binary.elf import ElfFile
from profviewer.symbols.dwarf.companions import Companions
from profviewer.symbols.dwarf.reader import DwarfReader
from profviewer.symbols.dwarf.sections import Sections
from profviewer.symbols.native.host import ParserHost
from profviewer.symbols.providers.known_chains import KnownChains
from profviewer.symbols.search import Search

# symbolic indexes a whole file; our reader parses only the units that are hit, but more slowly.
QUICK_BYTES = 100_000  # what ours reads in the time that symbolic's worker takes to start
SLOWER = 10
ALWAYS_INDEXED_BYTES = 16 << 20  # half a second, once, spares every later run our reader


class DebugLines:
    """Reads inline chains and lines from one file. `build` is all the files of its build."""

    def __init__(
        self, file: ObjectFile, build: Sequence[ObjectFile], host: ParserHost, search: Search
    ) -> None:
        self.file = file
        self._host = host
        self._failures: list[str] = []
        self._use_symbolic = True
        self._is_indexed = self._has_answered = False
        self._companions = self._dwarf = None
        if isinstance(file, ElfFile):
            self._companions = Companions(file, [other.path for other in build], search)
            self._dwarf = DwarfReader(Sections(file.elf), self._companions)
            # symbolic gives no names for entries that dwz has moved to another file.
            self._use_symbolic = not file.elf.named.keys() & {".gnu_debugaltlink", ".debug_sup"}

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

    def _entry(self, kind: str) -> str | None:
        file = self.file
        return indexes.entry_name(kind, file.file, file.debug_id) if self._host.use_cache else None

    @functools.cached_property
    def _known(self) -> KnownChains:
        lacks_part = self._companions and self._companions.lacks_shared
        return KnownChains(None if lacks_part else self._entry("chains"))

    def store(self) -> None:
        """Cache the answers so far, unless they depend on more than a sound file."""
        is_split = self._companions and self._companions.is_split
        if self._has_answered and not self.problems and not is_split:
            self._known.store()

    def index_ahead(self) -> None:
        """If lookups would have the file indexed, let that begin on another core."""
        entry = self._entry("symcache")
        if entry and self._is_always_indexed and not (self._is_indexed or indexes.exists(entry)):
            self._is_indexed = True
            with contextlib.suppress(ProfileError):  # `chains` meets the fault again
                self._host.call("index_ahead", self.file.path, self.file.debug_id, entry)

    def read_ahead(self) -> None:
        self._known.lacking(())
        if self._entry("symcache") not in indexes.under_way and self.has_cached_index():
            with contextlib.suppress(ProfileError):  # `chains` meets the fault again
                self._from_symbolic([])

    @functools.cached_property
    def _is_always_indexed(self) -> bool:
        if isinstance(file := self.file, ElfFile) and self._use_symbolic and self._host.use_cache:
            with contextlib.suppress(ProfileError), reading(file.path):
                least = QUICK_BYTES if self._host.is_isolated else QUICK_BYTES // 4
                return least < file.elf.unpacked_size(".debug_info") <= ALWAYS_INDEXED_BYTES
        return False

    def chains(self, addresses: list[int]) -> list[Chain]:
        if lacking := self._known.lacking(addresses):
            self._known.add(lacking, self._read_chains(lacking))
        chains = list(map(self._known.at, addresses))
        self._has_answered = self._has_answered or any(chains)
        return chains

    def _read_chains(self, addresses: list[int]) -> list[Chain]:
        """A reader that meets damage is not used again; the other stands in for it if it can."""
        chains: list[Chain] = [[] for _ in addresses]
        has_index = self._is_indexed or self._is_always_indexed or self.has_cached_index()
        ours_first = not has_index and self._prefers_ours(addresses)
        if not ours_first:
            self._ask_symbolic(addresses, chains)
        if self._dwarf is not None:
            try:
                self._fill(self._dwarf, addresses, chains, ours_first or not self._use_symbolic)
            except ProfileError as error:
                self._dwarf = None
                self._failures.append(str(error))
                if ours_first:
                    self._ask_symbolic(addresses, chains)
        return chains

    def has_cached_index(self) -> bool:
        entry = self._entry("symcache")
        return entry is not None and indexes.exists(entry)

    def _prefers_ours(self, addresses: list[int]) -> bool:
        share = self._share_needed(addresses)
        return share is not None and share[0] < QUICK_BYTES + share[1] // SLOWER

    def _share_needed(self, addresses: list[int]) -> tuple[int, int] | None:
        if self._dwarf is not None:
            # `_fill` reports any damage, if symbolic has no answers either.
            with contextlib.suppress(ProfileError), reading(self.file.path):
                return self._dwarf.share_needed([at + self.file.base for at in addresses])
        return None

    def _ask_symbolic(self, addresses: list[int], chains: list[Chain]) -> None:
        try:
            if self._use_symbolic:
                chains[:] = self._from_symbolic(addresses)
        except ProfileError as error:
            self._use_symbolic = False
            if self._dwarf is None and not self._failures:
                self._failures.append(str(error))

    def _from_symbolic(self, addresses: list[int]) -> list[Chain]:
        file = self.file
        self._is_indexed = True
        question = str(file.file.stamp), file.debug_id, addresses, self._entry("symcache")
        texts, rows = self._host.call(
            "chains", file.path, *question, is_safe=self.has_cached_index()
        )
        file.file.check()
        return [
            [(texts[name], texts[path], line or None) for name, path, line in row] for row in rows
        ]

    def _fill(
        self, dwarf: DwarfReader, addresses: list[int], chains: list[Chain], is_alone: bool
    ) -> None:
        """symbolic skips split units, and functions that have lines but no entry."""
        with reading(self.file.path):
            for row, address in enumerate(addresses):
                at = address + self.file.base
                if not chains[row] and (is_alone or dwarf.may_describe(at)):
                    self._host.progress.check()
                    chains[row] = dwarf.chain(at)

    def declared_name(self, address: int, symbol: str) -> str | None:
        """Return the name in the source, with any type arguments, of the function at an address."""
        with contextlib.suppress(ProfileError), reading(self.file.path):  # `chains` reports damage
            if self._dwarf is not None:
                return self._dwarf.declared_name(address + self.file.base, symbol)
        return None

    def defined_functions(self, address: int) -> set[str]:
        """Return symbols that have a body of their own: at least those of this address's unit."""
        with contextlib.suppress(ProfileError), reading(self.file.path):
            if self._dwarf is not None:
                return self._dwarf.defined_functions(address + self.file.base)
        return set()

    def producer(self, address: int) -> str | None:
        with contextlib.suppress(ProfileError), reading(self.file.path):
            if self._dwarf is not None:
                return self._dwarf.producer(address + self.file.base)
        return None

    def checksum(self, source: str) -> tuple[str, str] | None:
        digest = self._dwarf.checksums.get(source) if self._dwarf else None
        return None if digest is None else ("md5", digest)
