"""Which source files may be kept or packed. A profile can name any file, so that is no reason."""

from __future__ import annotations

import functools
import os
import posixpath
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

from profviewer.analysis.cache import lazy
from profviewer.model.table import distinct_values
from profviewer.runtimes.registry import is_generated
from profviewer.symbols.find.placement import frames_in
from profviewer.symbols.sources.found import SourceText
from profviewer.symbols.sources.includes import is_installed
from profviewer.symbols.sources.recorded import parse_path
from profviewer.symbols.sources.text import why_not_shareable
from profviewer.workspace.session import Session

Parts = tuple[str, ...]


class Sharing:
    """Allows what a build's own files name, and what lies under a folder that the user chose."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._given = [_real(folder) for folder in session.options.symbols.source_dirs]
        self._named_by = functools.cache(self._read_names)

    def why_not(self, file: str, found: SourceText, *, is_included: bool = False) -> str | None:
        """Say why a file's text is left out. An included file has no samples of its own."""
        maps = self._session.maps
        script = maps.script_holding(file) if maps else None
        if script and (why := self.why_not_map(script)):
            return why
        if found.path is None:
            return None
        if why := why_not_shareable(found.path):
            return why
        if script or self._is_chosen(found.path):
            return None
        if self._session.sources.was_located(parse_path(file), found):
            return None
        if self._is_near_build(file) if is_included else self._is_of_build(file):
            return None
        return _advice(found.path)

    def allows_map(self, script: str) -> bool:
        return self.why_not_map(script) is None

    def why_not_map(self, script: str) -> str | None:
        """A map goes with its script, unless it was the profile that pointed at it."""
        maps = self._session.maps
        path, is_linked = maps.map_file(script) if maps else (None, False)
        if path is None or self._is_chosen(_real(path)):
            return None
        return None if is_linked and self._is_of_build(script) else _advice(_real(path))

    def _is_chosen(self, path: Path) -> bool:
        if any(map(path.is_relative_to, self._given)):
            return True
        folder = self._profile_folder
        return folder is not None and (path.parent == folder or _is_in(path.parts, folder.parts))

    def _is_of_build(self, file: str) -> bool:
        parts = parse_path(file).parts
        return any(parts in names for names in self._names())

    def _is_near_build(self, file: str) -> bool:
        """Headers lie beside the sampled files, or in a folder beside theirs."""
        parts = ("/", *parse_path(file).parts)
        return any(_is_in(parts, folder) for folder in self._build_folders)

    @lazy
    def _build_folders(self) -> set[Parts]:
        files = (("/", *each) for names in self._names() for each in names)
        own = [file for file in files if not is_installed(posixpath.join(*file))]
        return {file[:-up] for file in own for up in (1, 2)}

    def _names(self) -> Iterator[set[Parts]]:
        return map(self._named_by, range(len(self._session.profile.libs)))

    def _read_names(self, row: int) -> set[Parts]:
        """Return the files that a lib's binary, jitdump or perf map names for the sampled code."""
        session, profile = self._session, self._session.profile
        addresses = distinct_values(profile.frames.address[frames_in(profile, row)]).tolist()
        lookups = session.symbolizer.lookup_in_files(profile.libs[row], addresses)
        frames = tuple({frame for lookup in lookups for frame in lookup.frames})
        frames += session.maps.chains([frames])[0] if session.maps else ()
        files = {frame.file for frame in frames if frame.file}
        if is_generated(profile.libs[row].name):
            # A perf map has only names, into which runtimes write the script's path.
            names = "\n".join({lookup.symbol.name for lookup in lookups})
            files |= {path for path in profile.texts(profile.sources.path) if path in names}
        return {parse_path(file).parts for file in files}

    @lazy
    def _profile_folder(self) -> Path | None:
        folder = self._session.sources.profile_folder
        return folder and _real(folder)


def _is_in(path: Parts, folder: Parts) -> bool:
    """A folder that the user did not name must be a project's, and the file in plain view."""
    inner = path[len(folder) :]
    if path[: len(folder)] != folder or any(part.startswith(".") for part in inner):
        return False
    shared = (_real(Path(each)) for each in (os.path.expanduser("~"), tempfile.gettempdir(), "/"))
    return not any(each.parts[: len(folder)] == folder for each in shared)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _advice(path: Path) -> str:
    return f"only the profile names it; add it with --sources {shlex.quote(str(path.parent))}"
