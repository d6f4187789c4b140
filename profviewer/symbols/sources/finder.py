"""Finding the text that a build's line numbers refer to."""

from __future__ import annotations

import contextlib
import dataclasses
import errno
import functools
import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from profviewer.errors import ProfileError
from profviewer.symbols.base import SymbolOptions
from profviewer.symbols.sources import kept, remaps
from profviewer.symbols.sources.build import Build, Doubt, checksum_matches, doubt_by_date
from profviewer.symbols.sources.found import SourceText
from profviewer.symbols.sources.places import Folders, Listed, SourceCandidate, places
from profviewer.symbols.sources.recorded import RecordedPath, parse_path, shared_tail
from profviewer.symbols.sources.text import decode_source, read_source, why_not_shareable
from profviewer.system.storage import names_in

_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG)


def folder_lister() -> Listed:
    """Return what gives the names in a folder, in lower case, and lists each folder only once."""
    return functools.cache(lambda folder: frozenset(map(str.casefold, names_in(folder))))


class SourceFinder:
    """Finds one profile's source files, reading them afresh at each call. Thread-safe."""

    def __init__(self, profile_path: Path | None, options: SymbolOptions) -> None:
        is_file = profile_path is not None and profile_path.is_file()
        self._profile = Path(os.path.abspath(profile_path)) if profile_path and is_file else None
        self._given = tuple(Path(os.path.abspath(folder)) for folder in options.source_dirs)
        self._use_cache = options.use_cache
        self._located: tuple[remaps.Remap, ...] = ()
        self._profile_id = None
        if self._profile:
            status = self._profile.stat()
            self._profile_id = f"{self._profile.resolve()}:{status.st_size}:{status.st_mtime_ns}"

    def find(self, recorded: str, build: Build, namesakes: Collection[str] = ()) -> SourceText:
        """Return a file's text. `namesakes` are the profile's other paths with the same name."""
        path = parse_path(recorded)
        found = self._search(path, build, [parse_path(other).parts for other in namesakes])
        is_clear = found.text is not None and found.doubt is None
        if is_clear and (found.is_proven or self.was_located(path, found)):
            return found
        key = self._key(build)
        earlier = kept.load(key, recorded) if key else None
        if earlier is None:
            return found
        if earlier.text == found.text:
            return dataclasses.replace(found, doubt=None, why=None)
        return SourceText(earlier.text, Path(earlier.path), is_kept=True)

    def versions(self, recorded: str, build: Build) -> Iterator[SourceText]:
        """Yield the kept text, then each file's, for a caller that can tell the right one."""
        if (key := self._key(build)) and (earlier := kept.load(key, recorded)):
            yield SourceText(earlier.text, Path(earlier.path), is_kept=True)
        for path in self.paths(recorded, build):
            with contextlib.suppress(OSError):  # `find` is what says why a file is not shown
                yield SourceText(decode_source(read_source(path)), Path(os.path.realpath(path)))

    def paths(self, recorded: str, build: Build) -> list[Path]:
        """Return where a file may be, most likely first."""
        path = parse_path(recorded)
        found = places(path, build, self._folders()) if path.parts else ()
        return list(dict.fromkeys(place.path for place in found))

    def kept_text(self, name: str, build: Build) -> str | None:
        earlier = kept.load(key, name) if (key := self._key(build)) else None
        return earlier.text if earlier else None

    def keep_text(self, name: str, build: Build, text: str) -> bool:
        """Keep what is no file of its own. Returns whether the cache grew."""
        if key := self._key(build):
            kept.store(key, name, kept.Kept(text, ""))
        return key is not None

    def reach(self, build: Build, listed: Listed | None = None) -> Callable[[str], bool]:
        """Return a test of whether `find` may find a file on disk. It searches once per folder."""
        listed = listed or folder_lister()
        folders = self._folders()._replace(listed=listed)
        renamed = {remap.recorded for remap in (*folders.located, *folders.remembered)}
        names: dict[str, list[frozenset[str]]] = {}

        def is_within(file: str) -> bool:
            path = parse_path(file)
            folder = file.removesuffix(path.name)
            if folder not in names:
                parents = (os.path.dirname(place.path) for place in places(path, build, folders))
                names[folder] = list(filter(None, map(listed, parents)))
            name = path.name.casefold()
            return any(name in each for each in names[folder]) or path.parts in renamed

        return is_within

    def is_kept(self, recorded: str, build: Build) -> bool:
        """Tell whether `keep` has nothing to add, without a search."""
        key = self._key(build)
        return key is None or (not self._located and kept.load(key, recorded) is not None)

    def keep(self, recorded: str, build: Build, found: SourceText) -> bool:
        """Put what `find` gave in the cache, unless it may belong to another build.

        Returns whether the cache grew; call `trim` after the last that did.
        """
        key = self._key(build)
        if not key or found.text is None or found.path is None or found.doubt or found.is_kept:
            return False
        earlier = kept.load(key, recorded)
        if why_not_shareable(found.path) or (earlier and earlier.text == found.text):
            return False
        kept.store(key, recorded, kept.Kept(found.text, str(found.path)))
        return True

    def trim(self) -> None:
        kept.cache().trim()

    def locate(self, recorded: str, chosen: Path) -> None:
        """Use this file, and from now on look for its neighbours in the same way."""
        chosen = Path(os.path.abspath(chosen))
        try:
            read_source(chosen)
        except OSError as error:
            raise ProfileError(f"{chosen}: cannot be shown as source: {error.strerror}") from error
        remap = remaps.learn(parse_path(recorded), chosen)
        self._located = (remap, *self._located)
        remaps.store(remap)

    def _key(self, build: Build) -> str | None:
        return (build.id or self._profile_id) if self._use_cache else None

    @property
    def profile_folder(self) -> Path | None:
        return self._profile.parent if self._profile else None

    def _folders(self) -> Folders:
        return Folders(self.profile_folder, self._given, self._located, remaps.load())

    def was_located(self, path: RecordedPath, found: SourceText) -> bool:
        files = (remap.applied(path) for remap in self._located)
        return any(file and Path(os.path.realpath(file)) == found.path for file in files)

    def _search(
        self, path: RecordedPath, build: Build, others: list[tuple[str, ...]]
    ) -> SourceText:
        searched: dict[Path, str | None] = {}
        changed = None
        for place in places(path, build, self._folders()) if path.parts else ():
            if place.path in searched:
                continue
            try:
                if place.guessed and _fits_another(place.path, path, others):
                    continue
                data = read_source(place.path)
            except OSError as error:
                searched[place.path] = None if error.errno in _ABSENT else error.strerror
                continue
            found = SourceText(decode_source(data), Path(os.path.realpath(place.path)))
            if (checksum := build.checksum()) is None:
                why = self._why_doubted(place, path, build)
                doubt = Doubt.MAY_HAVE_CHANGED if why else None
                return dataclasses.replace(found, doubt=doubt, why=why)
            if checksum_matches(data, checksum):
                return dataclasses.replace(found, is_proven=True)
            why = "its checksum is not the one that the compiler recorded"
            changed = changed or dataclasses.replace(found, doubt=Doubt.CHANGED, why=why)
        refused = tuple(f"{file}: {reason}" for file, reason in searched.items() if reason)
        return changed or SourceText(searched=tuple(map(str, searched)), refused=refused)

    def _why_doubted(self, place: SourceCandidate, path: RecordedPath, build: Build) -> str | None:
        if place.is_version is not None:
            return None if place.is_version else "it is from another version of Rust"
        return doubt_by_date(place.path, build, self._profile, moved=place.path != path.local)


def _fits_another(file: Path, path: RecordedPath, others: list[tuple[str, ...]]) -> bool:
    """Tell whether a file's path ends more like another of the profile's paths than like ours."""
    ours = shared_tail(file.parts, path.parts)
    return any(shared_tail(file.parts, other) > ours for other in others)
