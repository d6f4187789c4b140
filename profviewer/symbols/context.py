"""What the libs of one profile share: places to look, servers, and the parsers."""

from __future__ import annotations

import contextlib
import functools
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from profviewer.errors import ProfileError
from profviewer.model.profile import Json, Lib, Profile
from profviewer.model.table import distinct_values
from profviewer.symbols import indexes
from profviewer.symbols.base import SymbolOptions
from profviewer.symbols.binary.base import ObjectFile, PinnedFile
from profviewer.symbols.find.finder import Finder, Match, has_weak_id
from profviewer.symbols.find.located import Located
from profviewer.symbols.find.name_check import ADDRESS_KIND, RecordedSymbols
from profviewer.symbols.find.servers import Servers
from profviewer.symbols.find.vdso import own_vdso
from profviewer.symbols.identity import has_id
from profviewer.symbols.jit.dump import is_jitdump
from profviewer.symbols.native.host import ParserHost
from profviewer.symbols.providers.build import BinarySource
from profviewer.symbols.providers.sidecar import Sidecar, sidecar_paths
from profviewer.symbols.search import Search, local_path
from profviewer.symbols.shared import SharedWork
from profviewer.symbols.store import cache
from profviewer.system.storage import status_of
from profviewer.system.temporary import temporary_folder

if TYPE_CHECKING:
    import tempfile

    from profviewer.runtimes.base import Runtime


def sampled_builds(profile: Profile) -> list[Lib]:
    """Return the libs that have frames, and an id to find their files by."""
    libs = (profile.libs[row] for row in distinct_values(profile.frames.lib).tolist() if row >= 0)
    return [lib for lib in libs if has_id(lib) and ADDRESS_KIND not in lib.extra]


def _is_new(lib: Lib) -> bool:
    return has_id(lib) and not os.path.exists(cache.KeptBuild(lib).folder)


def _size_on_disk(lib: Lib) -> int:
    status = (path := local_path(lib.path)) and status_of(path)
    return status.st_size if status else 0


class Context:
    """The search folders, servers, cache and parser process that all libs of a profile use."""

    def __init__(
        self, profile_path: Path | None, options: SymbolOptions, packed: Mapping[str, Json]
    ) -> None:
        self.profile_path = profile_path
        self.options = options
        self.packed = packed
        self.shared = options.shared or SharedWork()
        self.host = self.shared.once(
            "host", (), lambda: ParserHost(isolated=options.isolated, use_cache=options.use_cache)
        )
        self.cache_grew = self.shared.once("cache grew", (), threading.Event)  # since a trim
        self.located = Located()
        self.trees = [path.absolute() for path in options.symbol_dirs]
        self.notes: dict[str, str] = {}  # for the status of a lib, by its key
        self.runtimes: Sequence[Runtime] = ()  # of the profile, for advice
        self._start_searching()

    def renew(self) -> None:
        """Forget which folders were listed, which servers failed and what builds lacked."""
        self.shared.forget("build")
        self.shared.forget("found")
        self._start_searching()

    def build(self, lib: Lib, files: Sequence[ObjectFile]) -> BinarySource:
        """Other runs may have the same one, so use it under `lock_of` the lib."""
        key = lib.key, *((file.file, file.debug_id) for file in files), *self.search.folders
        return self.shared.once("build", key, lambda: BinarySource(files, self.host, self.search))

    def find(self, finder: Finder, lib: Lib) -> None:
        """Search the folders, unless a search for another run left no doubt and still holds."""
        key = lib.key, lib.code_id, lib.name, lib.path, lib.debug_path, *self.search.folders
        searches = self.shared.once("found", (), dict[object, list[Match]])
        earlier = searches.get(key)
        if earlier is not None and not any(match.file.has_changed() for match in earlier):
            finder.adopt(earlier)
            return
        is_fresh = not finder.matches
        finder.search(self.search)
        is_clear = is_fresh and lib.code_id and not (finder.mismatches or finder.problems)
        objects = [file for file in finder.objects if file.code_id]
        if is_clear and len(objects) == len(finder.matches):
            searches[key] = list(finder.matches)

    def index_new(self, libs: Sequence[Lib]) -> bool:
        """Start indexing the builds of which nothing is kept. Returns whether any is under way."""
        # The largest takes longest, so it starts first.
        for lib in sorted(filter(_is_new, libs), key=_size_on_disk, reverse=True):
            self._indexed(lib)
        return bool(indexes.under_way)

    def read_ahead(self, libs: Sequence[Lib]) -> dict[str, BinarySource]:
        """Open and keep the builds in the folders, for those who share this work. By debug id."""
        builds = {}
        for lib in libs:
            if build := self._indexed(lib):
                builds[lib.debug_id] = build
                build.read_ahead()
                # Without a build id, only the samples can tell whether a file is the right one.
                files = [each.file for each in build.files if not has_weak_id(each)]
                with contextlib.suppress(ProfileError):  # the symbolizer tries again, and notes it
                    self.keep_copies(lib, files, is_damaged=False)
        return builds

    def keep_copies(self, lib: Lib, files: Sequence[PinnedFile], *, is_damaged: bool) -> None:
        """Copy those that are small enough into the cache, unless that has been seen to."""
        seen = self.shared.once("copied", (), set[tuple[PinnedFile, bool]])
        for file in files:
            if file.size <= cache.MAX_COPY_BYTES and (file, is_damaged) not in seen:
                if cache.KeptBuild(lib).keep_copy(file, is_damaged=is_damaged):
                    self.cache_grew.set()
                seen.add((file, is_damaged))

    def _indexed(self, lib: Lib) -> BinarySource | None:
        self.find(finder := Finder(lib, RecordedSymbols(), self.host), lib)
        finder.close()
        build = self.build(lib, finder.objects) if finder.objects else None
        if build and build.lines:
            build.lines.index_ahead()
        return build

    def lock_of(self, lib: Lib) -> threading.RLock:
        return self.shared.once("lock", lib.key, threading.RLock)

    def _start_searching(self) -> None:
        self.servers = Servers(self.options)
        folder = self.profile_path and self.profile_path.absolute().parent
        self.search = Search(folder, self.trees, self.located.folders)
        self.search.fetched = self._fetched

    def _fetched(self, build_id: str) -> Iterator[Path]:
        lib = Lib("", code_id=build_id)
        finder = Finder(lib, RecordedSymbols(), self.host)
        self.search_cache(finder, lib)
        self.download(finder, lib, code=False)
        yield from (match.file.path for match in finder.matches)

    def search_cache(self, finder: Finder, lib: Lib) -> None:
        if has_id(lib) and self.options.use_cache:
            finder.search_cache(cache.KeptBuild(lib))

    def download(self, finder: Finder, lib: Lib, *, code: bool = True) -> None:
        """Without a cache to write to, files go to a folder that is deleted with this object."""
        if not (has_id(lib) and self.servers) or is_jitdump(lib):
            return
        entry = cache.KeptBuild(lib)
        if not (self.options.use_cache and entry.is_writable()):
            entry = cache.KeptBuild(lib, Path(self._scratch.name))
            finder.search_cache(entry)
        finder.download(self.servers, entry, code=code)

    @functools.cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return temporary_folder("symbols")

    @property
    def vdso(self) -> list[Path]:
        """The running kernel's vDSO as a file, since the parsers take files."""
        return self.shared.once("vdso", (), self._write_vdso)

    def _write_vdso(self) -> list[Path]:
        try:
            if (data := own_vdso()) is None:
                return []
            path = Path(self._scratch.name, "vdso")
            path.write_bytes(data)
        except OSError:
            return []  # then it is a lib that was not found, and its status says so
        return [path]

    def close(self) -> None:
        self.servers.stop()
        self.host.close()
        if scratch := self.__dict__.pop("_scratch", None):
            scratch.cleanup()

    @functools.cached_property
    def sidecar(self) -> Sidecar | ProfileError | None:
        paths = sidecar_paths(self.profile_path) if self.profile_path else []
        try:
            return next((Sidecar(path) for path in paths if os.path.exists(path)), None)
        except ProfileError as error:
            return error
