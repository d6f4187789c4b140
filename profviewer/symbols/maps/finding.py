"""Finding the source map of a script as it ran. Nothing is ever fetched."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.runtimes.base import ANONYMOUS, ScriptFunction
from profviewer.runtimes.registry import RUNTIMES, is_transpiled
from profviewer.symbols.maps.document import MAX_BYTES, SourceMap, resolve
from profviewer.symbols.maps.scripts import (
    HalfMapped,
    Mapped,
    Origins,
    Renamed,
    Transpiled,
    has_own_text,
    is_top_level,
    misplaced,
)
from profviewer.symbols.maps.syntax import ScriptText
from profviewer.symbols.sources.build import Build
from profviewer.symbols.sources.finder import SourceFinder
from profviewer.symbols.sources.found import SourceText
from profviewer.symbols.sources.recorded import file_name
from profviewer.system.storage import read_regular

_LINK = re.compile(r"/[/*][#@] ?sourceMappingURL=([^\s'\"`*]++)\s*+(?:\*/\s*+)?(?://.*+\s*+)*+\Z")
_RELATIVE = re.compile(r"(?![/\\])[^:]+")
_TOLERATED = 0.02  # of a script's functions, or of a map's segments, may fit no rule of ours
_SEGMENTS_CHECKED = 500


@frozen()
class Script:
    """What a profile says of one script."""

    url: str
    build: Build
    functions: Sequence[ScriptFunction]  # those that have yet to be mapped
    mapped_lines: Mapping[ScriptFunction, int]  # the others, with their original lines
    content: str | None = None
    map_url: str | None = None
    has_only_lines: bool = False  # its samples have no columns and no machine code
    has_transpiler: bool = False  # known to, which a short recording may not show


class FoundOrigins(NamedTuple):
    origins: Origins | None = None
    text: SourceText | None = None  # of the script, if it is the text that ran
    warning: str | None = None
    is_stored: bool = False  # in the profile or the cache
    path: Path | None = None  # the file that holds the map


def kept_name(script: str) -> str:
    """Return what a script's map is kept under, among the sources."""
    return f"source map of {script}"


class MapSearch:
    """One script's search. A file is used only if the profile's functions are in their places."""

    def __init__(self, script: Script, sources: SourceFinder) -> None:
        self._script, self._sources = script, sources
        self._name = file_name(script.url)
        self._problems: list[str] = []

    def stored(self) -> FoundOrigins | None:
        """Return the map that the profile or the cache holds."""
        script = self._script
        embedded = script.map_url if (script.map_url or "").startswith("data:") else None
        data_url = embedded or self._sources.kept_text(kept_name(script.url), script.build)
        source_map = self._inline(data_url) if data_url else None
        if source_map is None:
            return None
        return FoundOrigins(self._mapped(source_map), is_stored=True)

    def on_disk(self) -> FoundOrigins:
        script, unfit = self._script, None
        if not script.has_only_lines and (transpiled := self._as_transpiled()):
            return transpiled
        for found in self._texts():
            text = ScriptText(found.text or "")
            link = script.map_url or _link(found.text or "")
            if self._ran(text):
                if not link and self._is_half_mapped(text):
                    return self._half_mapped(found)
                result = self._with_map(link, found, text)
                # Even without a map, it is not the first file that should be shown.
                return result._replace(text=found) if unfit else result
            renamed = Renamed(script.url, text)
            if not link and renamed.explains(misplaced(text, script.functions)):
                return FoundOrigins(renamed)
            # A package's `index.js` is not the project's.
            if _in_package(script.url) == _in_package(str(found.path or script.url)):
                unfit = unfit or (found, text, link)
        if transpiled := self._as_transpiled():
            return transpiled
        if unfit is None:
            return self._with_map(script.map_url, None, None)
        found, text, link = unfit
        if link:
            self._problems.append(f"{found.path or self._name} was rebuilt after the recording")
            return FoundOrigins(Transpiled(script.url, ScriptText("")), warning=self._warning())
        # The file may be the original of a script of the same name, whose map is somewhere.
        other = self._with_map(script.map_url, None, None)
        return other if other.origins else other._replace(origins=Transpiled(script.url, text))

    @functools.cached_property
    def _transpiled(self) -> tuple[str, ScriptText] | None:
        """The inline map and the text that a runtime made of the script, if it kept those."""
        for path in filter(None, (runtime.transpiled(self._script.url) for runtime in RUNTIMES)):
            try:
                text = read_regular(path, MAX_BYTES).decode(errors="replace")
            except (OSError, ProfileError):
                continue  # most scripts never ran there
            if (link := _link(text) or "").startswith("data:"):
                return link, ScriptText(text)
        return None

    def _as_transpiled(self) -> FoundOrigins | None:
        """Return the map of that text, if the functions are in their places there."""
        if self._transpiled is None or not any(map(has_own_text, self._script.functions)):
            return None
        link, text = self._transpiled
        found = self._with_map(link, None, text) if self._ran(text) else FoundOrigins()
        return found if found.origins else None

    def _is_half_mapped(self, text: ScriptText) -> bool:
        """Deno's own profiler maps functions, to their names, but leaves their samples' lines."""
        script = self._script
        if not (script.has_only_lines and is_transpiled(script.url)):
            return False
        places = ((f.name, f.line or 0, f.column or 0) for f in script.functions)
        return script.has_transpiler or any(text.starts_name(*place) for place in places)

    def _half_mapped(self, original: SourceText) -> FoundOrigins:
        url = self._script.url
        source_map = self._inline(self._transpiled[0]) if self._transpiled else None
        is_current = source_map and source_map.contents.get(url) == original.text
        lines = self._mapped(source_map) if source_map and is_current else None
        return FoundOrigins(HalfMapped(url, lines))

    def _texts(self) -> Iterator[SourceText]:
        script = self._script
        if script.content is not None:
            yield SourceText(script.content)
        else:
            yield from self._sources.versions(script.url, script.build)

    def _ran(self, text: ScriptText) -> bool:
        functions = list(filter(has_own_text, self._script.functions))
        wrong = misplaced(text, functions)
        # Engines make up functions without names, at places that differ between their versions.
        named = sum(function.name != ANONYMOUS for function in wrong)
        return named <= _TOLERATED * len(functions) and 4 * len(wrong) <= len(functions)

    def _with_map(
        self, link: str | None, found: SourceText | None, text: ScriptText | None
    ) -> FoundOrigins:
        for source_map, path in self._maps(link, found.path if found else None):
            mapped = self._mapped(source_map)
            fits = _fits_text(source_map, text) if text else self._fits_profile(source_map)
            if fits and self._agrees(mapped):
                return FoundOrigins(mapped, found, path=path)
            self._problems.append(f"{path or 'its inline map'} is of another build")
        # Many packages name a map that they do not ship.
        if link and not self._problems and not _in_package(self._script.url):
            self._problems.append(f"{link[:200]} was not found; give its folder with --sources")
        return FoundOrigins(warning=self._warning())

    def _maps(
        self, link: str | None, beside: Path | None
    ) -> Iterator[tuple[SourceMap, Path | None]]:
        script = self._script
        if link and link.startswith("data:"):
            if inline := self._inline(link):
                yield inline, beside
            return
        if not link and _in_package(script.url):
            return
        # A build may leave the link out, so as not to publish the map.
        link = link or f"{self._name}.map"
        url, paths = resolve(script.url, link), []
        if beside and _RELATIVE.fullmatch(relative := unquote(link.partition("?")[0])):
            paths.append(Path(os.path.normpath(beside.parent / relative)))
        for path in dict.fromkeys([*paths, *self._sources.paths(url, script.build)]):
            try:
                if os.path.lexists(path):
                    yield SourceMap(read_regular(path, MAX_BYTES), url), path
            except OSError as error:
                self._problems.append(f"{path} cannot be read: {error.strerror}")
            except ProfileError as error:
                self._problems.append(f"{path} cannot be read: {error}")

    def _inline(self, data_url: str) -> SourceMap | None:
        try:
            return SourceMap.from_data_url(data_url, self._script.url)
        except ProfileError as error:
            self._problems.append(f"its inline map cannot be read: {error}")
            return None

    def _mapped(self, source_map: SourceMap) -> Mapped:
        build = self._script.build
        return Mapped(source_map, lambda file: self._sources.find(file, build).text)

    def _fits_profile(self, source_map: SourceMap) -> bool:
        """Without the script, tell by whether a segment starts at each function, or at its name."""
        functions = list(filter(has_own_text, self._script.functions))
        line, column = np.array([(f.line, f.column) for f in functions], np.int64).reshape(-1, 2).T
        rows = source_map.at(line, column)
        start = (source_map.segments.start[rows[rows >= 0]] & 0xFFFFFFFF) + 1
        gaps = (column[rows >= 0] - start).tolist()
        known = [
            function for function, row in zip(functions, rows.tolist(), strict=True) if row >= 0
        ]
        fitting = sum(
            gap in _gaps(function.name) or first == 1
            for function, gap, first in zip(known, gaps, start.tolist(), strict=True)
        )
        return fitting >= 0.95 * len(known) and 2 * len(known) >= len(functions)

    def _agrees(self, mapped: Mapped) -> bool:
        """A saved profile has been mapped before, and must be by the same map again."""
        earlier = {f: line for f, line in self._script.mapped_lines.items() if not is_top_level(f)}
        return [f and f.line for f in mapped.functions(list(earlier))] == list(earlier.values())

    def _warning(self) -> str | None:
        if not self._problems:
            return None
        return f"{self._name} is shown without its source map: {self._problems[0]}."


def _in_package(path: str) -> bool:
    return "node_modules" in path


def _gaps(name: str) -> set[int]:
    """Return how far before a function's position the last segment of its header may start."""
    words = (name, name.rpartition(" ")[2], "constructor", "function", "function*", "async")
    return {0, *map(len, words), len("function "), len("async function"), len(f"static {name}")}


def _link(text: str) -> str | None:
    """Return the URL in the comment that ends a script."""
    at = text.rfind("sourceMappingURL=")
    found = _LINK.search(text, max(at - 4, 0)) if at >= 0 else None
    return found[1] if found else None


def _fits_text(source_map: SourceMap, text: ScriptText) -> bool:
    """The segments of another build's map start inside words, and past the ends of lines."""
    starts = source_map.segments.start
    some = starts[:: len(starts) // _SEGMENTS_CHECKED + 1].tolist()
    fitting = sum(text.can_start_token((at >> 32) + 1, (at & 0xFFFFFFFF) + 1) for at in some)
    return fitting >= (1 - _TOLERATED) * len(some)
