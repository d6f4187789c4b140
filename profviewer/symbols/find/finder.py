"""Finds the files of one lib, and checks that each is the build that was recorded."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from profviewer.errors import ProfileError
from profviewer.model.profile import Lib
from profviewer.symbols.binary.base import ObjectFile, PinnedFile, skipping_damage
from profviewer.symbols.binary.elf import ElfFile
from profviewer.symbols.binary.opening import open_objects
from profviewer.symbols.find.name_check import RecordedSymbols
from profviewer.symbols.find.placement import misses_instructions
from profviewer.symbols.find.servers import Offer, Servers
from profviewer.symbols.identity import has_id, same_build
from profviewer.symbols.jit.dump import JitDump, is_jitdump
from profviewer.symbols.native.host import ParserHost
from profviewer.symbols.providers.build import BinarySource
from profviewer.symbols.providers.perf_map import PerfMap, is_perf_map
from profviewer.symbols.search import Search
from profviewer.symbols.store import cache
from profviewer.system.cache import mark_used
from profviewer.system.temporary import discard


class Match(NamedTuple):
    """A file that was verified to be of the recorded build."""

    file: PinnedFile
    origin: str  # as in LibStatus
    content: ObjectFile | JitDump | PerfMap


def has_weak_id(file: ObjectFile) -> bool:
    """Without a build id, an ELF file's id is a hash of one page of code, so edits can keep it."""
    return isinstance(file, ElfFile) and not file.code_id


class Finder:
    """Searches for one lib's files, until it has its code and lines or runs out of places."""

    def __init__(self, lib: Lib, recorded: RecordedSymbols, host: ParserHost) -> None:
        self._lib = lib
        self.recorded = recorded
        self._host = host
        self._tried: set[Path] = set()
        self.matches: list[Match] = []
        self.objects: list[ObjectFile] = []
        self.mismatches: list[str] = []
        self.problems: list[str] = []
        self.asked: list[str] = []

    @property
    def _has_code(self) -> bool:
        return any(file.segments for file in self.objects)

    @property
    def _has_lines(self) -> bool:
        return any(file.has_lines for file in self.objects)

    @property
    def is_complete(self) -> bool:
        return len(self.matches) > len(self.objects) or (self._has_code and self._has_lines)

    def close(self) -> None:
        for match in self.matches:
            if isinstance(match.content, JitDump):
                match.content.close()

    def search(self, search: Search) -> None:
        lib = self._lib
        self.try_paths(search.candidates(lib))
        if self._lib != lib:  # a file has given it an id, which leads to more
            self.try_paths(search.candidates(self._lib))
        for file in [] if self.is_complete else list(self.objects):
            links = []
            with skipping_damage(file.path, self.problems.append):
                links = file.debug_links()
            for link, crc in links:
                places = [folder / link.name for folder in search.folders]
                self.try_paths([link, *places, *search.in_trees(link.name)], crc=crc)

    def adopt(self, matches: Iterable[Match]) -> None:
        """Take what another finder has verified for this lib."""
        for match in matches:
            if not self.is_complete:
                self._add(match)

    def _add(self, match: Match) -> None:
        if not any(other.file.stamp == match.file.stamp for other in self.matches):
            self.matches.append(match)
            if isinstance(match.content, ObjectFile):
                self.objects.append(match.content)

    def search_cache(self, entry: cache.KeptBuild) -> None:
        self.try_paths(entry.copies(), "cache", entry=entry)
        self.try_paths(entry.downloads(), "server", entry=entry)

    def download(self, servers: Servers, entry: cache.KeptBuild, *, code: bool = True) -> None:
        for offer in servers.offers(self._lib):
            if (self._has_code or not code) if offer.is_code else self._has_lines:
                continue
            self.asked.append(offer.label)
            try:
                self._fetch(servers, offer, entry)
            except ProfileError as error:
                self.problems.append(str(error))

    def _fetch(self, servers: Servers, offer: Offer, entry: cache.KeptBuild) -> None:
        # A file that is there has been tried already, and did not hold all that we want.
        progress = self._host.progress
        target = entry.download(offer.url, lambda to: servers.download(offer, to, progress))
        if target is None:
            return
        self._tried.discard(target)
        self.try_paths([target], "server", entry=entry)
        if not target.exists():
            raise ProfileError(f"what {offer.label} sent is not this build, and was not used")

    def try_paths(
        self,
        paths: Iterable[Path],
        origin: str = "file",
        *,
        crc: int | None = None,
        entry: cache.KeptBuild | None = None,
        chosen: bool = False,
    ) -> None:
        """A file without an id must match `crc`. `chosen` files were picked by the user."""
        if self.is_complete:
            return
        for path in paths:
            self._host.progress.check()
            if (path in self._tried and crc is None) or not os.path.exists(path):
                continue
            self._tried.add(path)
            faults = len(self.problems) + len(self.mismatches)
            if not os.path.isdir(path):
                with skipping_damage(path, self.problems.append):
                    self._try(path, origin, crc, entry, chosen)
            if origin == "server" and len(self.problems) + len(self.mismatches) > faults:
                discard(path)
            if self.is_complete:
                return

    def _try(
        self, path: Path, origin: str, crc: int | None, entry: cache.KeptBuild | None, chosen: bool
    ) -> None:
        file = PinnedFile.pin(path, is_cached=entry is not None)
        if entry is not None:
            # A copy of a file that we have adds nothing, and checking it takes time.
            if any(match.file.size == file.size for match in self.matches):
                return
            entry.check(file)
            mark_used(path)
        if (content := self._open(file, crc, chosen)) is not None:
            self._add(Match(file, origin, content))

    def _open(
        self, file: PinnedFile, crc: int | None, chosen: bool
    ) -> ObjectFile | JitDump | PerfMap | None:
        lib = self._lib
        if is_perf_map(lib):
            return self._open_map(file)
        if is_jitdump(lib):
            dump = JitDump(file.path)
            if same_build(lib, dump.debug_id, dump.code_id):
                return dump
            dump.close()
            self.mismatches.append(f"{file.path} is from another run{self._ids(dump.debug_id)}")
            return None
        objects, leaves = open_objects(file, self._host), self.recorded.leaves
        for found in objects:
            if same_build(lib, found.debug_id, found.code_id):
                if has_weak_id(found) and misses_instructions(self._alone(found), leaves):
                    self.mismatches.append(
                        f"{file.path} is another build: the samples miss its instructions. "
                        "Link with --build-id to tell builds apart for certain"
                    )
                    return None
                return found
            if crc is not None and not found.code_id and file.crc() == crc:
                return found
            if not has_id(lib) and self._fits(found, chosen):
                self._lib = dataclasses.replace(lib, debug_id=found.debug_id, code_id=found.code_id)
                return found
        if has_id(lib):
            ids = ", ".join(found.debug_id or "none" for found in objects)
            rebuilt = f"{file.path} is another build, probably rebuilt after recording"
            self.mismatches.append(rebuilt + self._ids(ids))
        elif not self.recorded.names:
            self.problems.append(f"{file.path} cannot be checked: no build id or name was recorded")
        elif all(self.recorded.refutes(self._alone(found)) for found in objects):
            self.mismatches.append(
                f"{file.path} is another build: it does not fit the recorded symbols and addresses"
            )
        else:
            self.problems.append(
                f"{file.path} cannot be checked: no build id was recorded, "
                "and the file has none of the recorded names"
            )
        return None

    def _ids(self, found: str) -> str:
        return f": its build id is {found}, not {self._lib.debug_id or self._lib.code_id}"

    def _fits(self, file: ObjectFile, chosen: bool) -> bool:
        source = self._alone(file)
        if self.recorded.shift(source, trusted=False) is not None:
            return True
        # A file that the user chose is accepted unless the recorded names contradict it.
        trusted = chosen and not (self.recorded.names and self.recorded.refutes(source))
        return trusted and self.recorded.shift(source, trusted=True) is not None

    def _alone(self, file: ObjectFile) -> BinarySource:
        return BinarySource([file], self._host, Search(None, ()))

    def _open_map(self, file: PinnedFile) -> PerfMap | None:
        found, names = PerfMap(file.path, self._lib), self.recorded.starts or self.recorded.names
        lookups = found.lookup([address for address, _ in names])
        # Recorders trim prefixes off the names.
        agreeing = sum(
            lookup is not None and name in lookup.symbol.name
            for (_, name), lookup in zip(names, lookups, strict=True)
        )
        if 2 * agreeing >= len(names):
            return found
        self.mismatches.append(f"{file.path} is from another run: its names are not those recorded")
        return None
