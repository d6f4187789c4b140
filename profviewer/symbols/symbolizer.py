"""The symbols of one profile's libs."""

from __future__ import annotations

import itertools
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from profviewer.errors import ProfileError
from profviewer.model.code_files import PLACED
from profviewer.model.profile import Json, Lib, Profile
from profviewer.model.runtime_code import runtimes_in
from profviewer.model.table import Ints, distinct_rows, distinct_values
from profviewer.runtimes import wasm
from profviewer.runtimes.registry import is_generated
from profviewer.symbols.apply.frames import Found, apply_symbols
from profviewer.symbols.apply.inlined_names import with_full_names
from profviewer.symbols.base import Code, Datum, LibStatus, Lookup, Symbol, SymbolOptions
from profviewer.symbols.binary.base import skipping_damage
from profviewer.symbols.context import Context, sampled_builds
from profviewer.symbols.find.finder import Finder, has_weak_id
from profviewer.symbols.find.name_check import ADDRESS_KIND, RecordedSymbols, rebased
from profviewer.symbols.find.placement import frames_in, offset_error
from profviewer.symbols.find.servers import Servers
from profviewer.symbols.identity import has_id
from profviewer.symbols.jit.apply import apply_jit
from profviewer.symbols.jit.dump import is_jitdump
from profviewer.symbols.jit.fold import fold_tiers
from profviewer.symbols.jit.strays import stray_funcs, with_strays_in
from profviewer.symbols.library import Library
from profviewer.symbols.search import Search
from profviewer.symbols.store import cache
from profviewer.system.progress import SILENT, Progress

if TYPE_CHECKING:
    from profviewer.symbols.store.gather import Gathering

ANNOTATED_BYTES = 256 << 10
"""How much code of a lib that is too large to copy gets its lines cached at each opening."""


class Symbolizer:
    """Finds names, lines and machine code for the libs of one profile.

    Thread-safe. Any call may read files or wait for another, so none suits the GUI thread. A
    missing or corrupt file is never an error: it shows in the lib's status.
    """

    def __init__(
        self,
        profile_path: Path | None = None,
        options: SymbolOptions | None = None,
        packed: Mapping[str, Json] | None = None,
    ) -> None:
        self._context = Context(profile_path, options or SymbolOptions(), packed or {})
        self._libraries: dict[str, Library] = {}
        self._lock = threading.Lock()

    def _library(self, lib: Lib) -> Library:
        with self._lock:
            if lib.key not in self._libraries:
                self._libraries[lib.key] = Library(lib, self._context)
            return self._libraries[lib.key]

    def index_ahead(self, profile: Profile, progress: Progress = SILENT) -> None:
        """Find the sampled builds, and have other threads index those that are new."""
        with self._context.host.watching(progress):
            for lib in sampled_builds(profile):
                progress(f"Reading symbols of {lib.name}", 0.0)
                self._library(lib).index_ahead()

    def symbolicate(self, profile: Profile, progress: Progress = SILENT) -> Profile:
        """Return the profile with names, lines and inline frames, and its JIT tiers folded.

        Libs keep their rows. It can be called again, on either profile, after `locate`.
        """
        self._context.runtimes = runtimes_in(profile)
        profile = fold_tiers(profile)
        libs = profile.libs
        wanted: dict[int, Ints] = {}
        found: dict[int, list[Lookup | None]] = {}
        self.index_ahead(profile, progress)
        with self._context.host.watching(progress):
            for index, lib in enumerate(libs):
                progress(f"Reading symbols of {lib.name}", 0.0)
                profile = self._prepared(profile, index)
                library = self._library(lib)
                if not library.providers() or ADDRESS_KIND in profile.libs[index].extra:
                    continue
                if is_generated(lib.name) and lib.debug_id and stray_funcs(profile):
                    profile = with_strays_in(profile, index, library.generated_functions())
                distinct = distinct_values(profile.frames.address[frames_in(profile, index)])
                if is_jitdump(lib):
                    lookups = library.lookup(distinct.tolist())
                    starts = sorted({lookup.symbol.address for lookup in lookups if lookup})
                    lookups += library.lookup(starts)
                    profile = apply_jit(profile, index, [*distinct.tolist(), *starts], lookups)
                else:
                    wanted[index] = distinct
            # The busiest comes last, since its index is the likeliest to be still under way.
            for index in sorted(wanted, key=lambda index: len(wanted[index])):
                library = self._library(lib := libs[index])
                progress(f"Reading symbols of {lib.name}", len(found) / len(wanted))
                found[index] = with_full_names(library.lookup(wanted[index].tolist()), library)
        progress("Applying symbols")
        applied = apply_symbols(profile, [_found(profile, i, wanted[i], found[i]) for i in wanted])
        profile = profile if applied is profile else fold_tiers(applied)
        names = profile.texts(profile.resources.name)
        if any(is_generated(name) or re.fullmatch(wasm.RUNTIME.modules, name) for name in names):
            from profviewer.symbols.wasm.sources import with_module_sources

            profile = with_module_sources(profile, self._context)
        return profile

    def _prepared(self, profile: Profile, index: int) -> Profile:
        """Give a lib the recorded names to check files by, and make its addresses lib-relative."""
        lib = profile.libs[index]
        if has_id(lib) and ADDRESS_KIND not in lib.extra:
            return self._repaired(profile, index)
        library, recorded = self._library(lib), RecordedSymbols.of(profile, index)
        with library.lock:
            if library.recorded == RecordedSymbols() or not library.finder.matches:
                library.recorded = recorded
                library.forget()
            if recorded.kind is None or not library.providers():
                return profile
            shift = None
            with skipping_damage(lib.name, library.note):
                shift = recorded.shift(library.binary, trusted=True) if library.binary else None
            if shift is None:
                library.note("the recorded addresses could not be placed in the file")
                return profile
        return rebased(profile, index, shift)

    def _repaired(self, profile: Profile, index: int) -> Profile:
        """Put right the file offsets that samply takes for lib-relative addresses."""
        library = self._library(profile.libs[index])
        with library.lock:
            is_weak = library.providers() and any(map(has_weak_id, library.finder.objects))
            if is_weak and not library.recorded.leaves:
                library.recorded = RecordedSymbols.of(profile, index)
                library.forget()
            shift = 0
            if library.providers() and library.binary and PLACED not in profile.libs[index].extra:
                with skipping_damage(library.lib.name, library.note):
                    shift = offset_error(profile, index, library.binary)
            if not shift:
                return profile
            library.was_shifted = True
            library.note(
                f"the recorder wrote file offsets, so {shift:#x} was added to each address"
            )
        return rebased(profile, index, shift)

    def status(self, lib: Lib) -> LibStatus:
        return self._library(lib).status()

    @property
    def warnings(self) -> list[str]:
        with self._lock:
            return [fault for library in self._libraries.values() for fault in library.lost]

    def lookup(self, lib: Lib, addresses: Sequence[int]) -> list[Lookup | None]:
        if ADDRESS_KIND in lib.extra:
            return [None] * len(addresses)
        return self._library(lib).lookup(addresses)

    def lookup_in_files(self, lib: Lib, addresses: list[int]) -> list[Lookup]:
        return [] if ADDRESS_KIND in lib.extra else self._library(lib).lookup_in_files(addresses)

    def code(self, lib: Lib, address: int, size: int) -> Code | None:
        return None if ADDRESS_KIND in lib.extra else self._library(lib).code(address, size)

    def data(self, lib: Lib, addresses: Sequence[int]) -> list[Datum | None]:
        """Return what lies at addresses that the lib's `code` refers to."""
        return self._library(lib).data(addresses)

    def named(self, lib: Lib, name: str) -> list[Symbol] | None:
        """Find a lib's functions by name, sampled or not. None if they cannot be listed."""
        return self._library(lib).named(name)

    def producer(self, lib: Lib, address: int) -> str | None:
        """Return the compiler, and any flags, recorded for the function that starts here."""
        return self._library(lib).producer(address)

    def source_checksum(self, lib: Lib, file: str) -> tuple[str, str] | None:
        """Return the algorithm and hex digest that the compiler recorded for a source file."""
        return self._library(lib).source_checksum(file)

    @property
    def options(self) -> SymbolOptions:
        return self._context.options

    @property
    def servers(self) -> Servers:
        return self._context.servers

    def use_servers(self, *, debuginfod: bool, servers: tuple[str, ...]) -> None:
        """Choose the servers for the next `search_again`. Returns at once."""
        self.stop_downloads()
        self._context.options = replace(self.options, debuginfod=debuginfod, servers=servers)

    def stop_downloads(self) -> None:
        """Go on without the servers, until `search_again`. Returns at once."""
        self._context.servers.stop()

    def search_again(self) -> None:
        """Forget what was not found, or failed. Call `symbolicate` afterwards."""
        self._context.renew()
        with self._lock:
            libraries = list(self._libraries.values())
        for library in libraries:
            library.forget()

    def locate(self, lib: Lib, path: Path, progress: Progress = SILENT) -> None:
        """Use this file, or the right one under this folder, from now on and in later sessions.

        Raises ProfileError, which says why, if that is not the recorded build.
        """
        context, path = self._context, path.absolute()
        finder = Finder(lib, self._library(lib).recorded, context.host)
        with context.host.watching(progress):
            paths = Search(None, [path]).in_folders(lib) if path.is_dir() else [path]
            finder.try_paths(paths, chosen=True)
        finder.close()
        if not finder.matches:
            reasons = [*finder.mismatches, *finder.problems]
            raise ProfileError(reasons[0] if reasons else f"{path} holds nothing of {lib.name}")
        if path.is_dir():
            context.trees.append(path)
        try:
            context.located.remember(lib, finder.matches[0].file.path)
        except ProfileError as error:
            context.notes[lib.key] = f"the location will not be remembered: {error}"
        self.search_again()

    def keep(self, profile: Profile, progress: Progress = SILENT) -> None:
        """Store what a symbolicated profile needs, for when its binaries are rebuilt or deleted."""
        if not self._context.options.use_cache:
            return
        written = False
        with self._context.host.watching(progress):
            for index, library in self._with_symbols(profile, "Keeping", progress):
                if not self.options.shared:  # runs that share their builds do it once, on closing
                    library.store_answers()
                try:
                    if has_id(library.lib):
                        written |= _keep(library, profile, index, progress, self._context)
                except ProfileError as error:
                    library.note(f"it was not kept for after a rebuild: {error}")
        if written or self._context.cache_grew.is_set() or self._context.servers:
            self._context.cache_grew.clear()
            cache.build_cache().trim()

    def pack(self, profile: Profile, progress: Progress = SILENT) -> Profile:
        """Return a symbolicated profile that carries its own symbols, lines and machine code."""
        from profviewer.symbols.store.gather import gather

        packed = dict(profile.packed)
        with self._context.host.watching(progress):
            for index, library in self._with_symbols(profile, "Packing", progress):
                extract = gather(library, _hottest_first(profile, index), progress)
                if extract.spans:
                    packed[library.lib.key] = extract.to_json()
        return profile.replace(packed=packed)

    def gather_into(
        self, gathering: Callable[[Lib], Gathering], profile: Profile, progress: Progress
    ) -> None:
        """Add what a symbolicated profile needs of each lib to what earlier runs needed."""
        with self._context.host.watching(progress):
            for index, library in self._with_symbols(profile, "Packing", progress):
                gathering(library.lib).add(library, _hottest_first(profile, index), progress)

    def gather_whole(
        self,
        into: Gathering,
        lib: Lib,
        starts: Sequence[int],
        names: Sequence[str],
        progress: Progress,
    ) -> None:
        """Add all that is known of some functions, and the answers to a search for these names."""
        with self._context.host.watching(progress):
            into.add_whole(self._library(lib), starts, names, progress)

    def _with_symbols(
        self, profile: Profile, verb: str, progress: Progress
    ) -> Iterator[tuple[int, Library]]:
        for index, lib in enumerate(profile.libs):
            progress(f"{verb} symbols of {lib.name}", index / len(profile.libs))
            if ADDRESS_KIND not in lib.extra and (library := self._library(lib)).providers():
                yield index, library

    def close(self) -> None:
        """Stop the worker process and close files. Does not wait for calls in other threads."""
        self._context.close()
        with self._lock:
            libraries, self._libraries = list(self._libraries.values()), {}
        for library in libraries:
            if library.lock.acquire(blocking=False):
                library.forget()
                library.lock.release()


def _found(profile: Profile, lib: int, addresses: Ints, lookups: list[Lookup | None]) -> Found:
    frames = frames_in(profile, lib)
    # Without debug information, a function's addresses share one lookup, which is applied once.
    keys = [~row if item and item.frames else id(item) for row, item in enumerate(lookups)]
    first, group = distinct_rows(np.array(keys, np.int64))
    rows = group[addresses.searchsorted(profile.frames.address[frames])]
    return Found(lib, frames, rows, [lookups[row] for row in first.tolist()])


def _hottest_first(profile: Profile, lib: int) -> list[int]:
    hits = np.zeros(len(profile.frames))
    for stacks in (table.stack for thread in profile.threads for table in thread.sampled):
        np.add.at(hits, profile.stacks.frame[stacks[stacks >= 0]], 1)
    frames = frames_in(profile, lib)
    addresses, rows = np.unique(profile.frames.address[frames], return_inverse=True)
    return addresses[np.argsort(-np.bincount(rows, hits[frames]), kind="stable")].tolist()


def _keep(
    library: Library, profile: Profile, index: int, progress: Progress, context: Context
) -> bool:
    """Returns whether an extract was written."""
    files = [match.file for match in library.finder.matches if match.origin == "file"]
    is_damaged = bool(library.binary and library.binary.problems)
    context.keep_copies(library.lib, files, is_damaged=is_damaged)
    is_copied = all(file.size <= cache.MAX_COPY_BYTES for file in files)
    lines = library.binary and library.binary.lines
    if is_copied and (not lines or lines.is_self_contained):
        return False
    if library.was_shifted and not is_copied:
        return False  # only the binary shows the shift, so an extract would give wrong names
    addresses, kept = _hottest_first(profile, index), library.kept
    if kept is not None and lines and lines.is_useful and not kept.has_lines:
        kept = None
    if kept is not None:
        unknown = [address for address in addresses if not kept.covers(address)]
        addresses = list(itertools.compress(unknown, library.lookup(unknown)))
    if not addresses:
        return False
    from profviewer.symbols.store.gather import gather

    extract = gather(library, addresses, progress, ANNOTATED_BYTES)
    extract = extract if kept is None else kept.joined(extract)
    cache.KeptBuild(library.lib).write_extract(extract.to_json())
    library.kept = extract
    return True
