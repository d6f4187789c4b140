"""The source maps of one profile's scripts."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Ints, follow
from profviewer.runtimes.base import ScriptFunction
from profviewer.runtimes.registry import is_transpiled, shows_transpiler
from profviewer.symbols.base import SourceFrame
from profviewer.symbols.identity import has_id
from profviewer.symbols.jit.additions import Additions
from profviewer.symbols.maps import apply
from profviewer.symbols.maps.finding import FoundOrigins, MapSearch, Script, kept_name
from profviewer.symbols.maps.scripts import HalfMapped, Mapped, Origins, Renamed, Transpiled
from profviewer.symbols.sources.build import Build
from profviewer.symbols.sources.finder import SourceFinder
from profviewer.symbols.sources.found import SourceText
from profviewer.system.progress import Progress

T = TypeVar("T")

_MAX_WARNINGS = 3
_NO_FILES = ("node:", "ext:", "wasm:", "self-hosted")


class SourceMaps:
    """Finds the maps of a symbolicated profile. It does not change afterwards."""

    def __init__(self, profile: Profile, sources: SourceFinder, progress: Progress) -> None:
        self._sources = sources
        self._scripts = scripts = _scripts(profile)
        self._found: dict[int, FoundOrigins] = {}
        reachable = _within_reach(scripts.values(), sources)
        for done, (row, script) in enumerate(scripts.items()):
            progress("Reading source maps", done / len(scripts))
            search = MapSearch(script, sources)
            if stored := search.stored():
                self._found[row] = stored
            elif script.url in reachable or script.content or script.map_url:
                self._found[row] = search.on_disk()
        self._by_url = {scripts[row].url: found for row, found in self._found.items()}
        self._holders = {f: row for row, of in self._of(Mapped).items() for f in of.map.contents}
        maps = [mapped.map for mapped in self._of(Mapped).values()]
        self._contents = {file: text for each in maps for file, text in each.contents.items()}
        self._linked = {script.url for script in scripts.values() if not script.map_url}

        origins: dict[int, Origins] = {**self._of(Mapped), **self._of(Renamed)}
        origins |= (half := self._of(HalfMapped))
        unchecked = [row for row, script in scripts.items() if is_transpiled(script.url)]
        profile = apply.without_lines_above(profile, [row for row in unchecked if row not in half])
        in_place = [
            row for row, of in self._of(Mapped).items() if scripts[row].url in of.map.sources
        ]
        profile = apply.with_origins(profile, origins, [*in_place, *half])
        profile = apply.without_lines_above(profile, list(half), mapped=True)
        self.profile = apply.with_package_resources(profile)
        """With original names and locations, to be saved."""

    def shown(self, profile: Profile) -> Profile:
        """Move the functions to their sources, also those that only their names can place."""
        return apply.on_original_sources(apply.with_origins(profile, self._of(Transpiled)))

    @property
    def warnings(self) -> list[str]:
        found = list(dict.fromkeys(f.warning for f in self._found.values() if f.warning))
        more = len(found) - _MAX_WARNINGS
        return found[:_MAX_WARNINGS] + [f"So are {more:,} more scripts."] * (more > 0)

    def original_text(self, file: str) -> str | None:
        return self._contents.get(file)

    @property
    def mapped_scripts(self) -> list[str]:
        return [self._scripts[row].url for row in self._of(Mapped)]

    def script_holding(self, file: str) -> str | None:
        """Return the script whose map holds an original's text."""
        return self._scripts[self._holders[file]].url if file in self._holders else None

    def map_file(self, script: str) -> tuple[Path | None, bool]:
        """Return where a map was read, and whether its script led there, not the profile."""
        found = self._by_url.get(script)
        return found.path if found else None, script in self._linked

    def text(self, file: str, build: Build, may_be_on_disk: bool = True) -> SourceText | None:
        """Return an original's text from its map, or the text of a script that a map fits."""
        if (own := self._by_url.get(file)) and own.text:
            return dataclasses.replace(own.text, is_proven=True, doubt=None, why=None)
        if (text := self.original_text(file)) is None:
            return None
        versions = self._sources.versions(file, build) if may_be_on_disk else ()
        on_disk = [found for found in versions if not found.is_kept]
        same = next((found for found in on_disk if found.text == text), None)
        path = next((found.path for found in filter(None, (same, *on_disk))), None)
        return SourceText(text, path, is_kept=bool(on_disk) and same is None, is_proven=True)

    def chains(self, chains: Sequence[tuple[SourceFrame, ...]]) -> list[tuple[SourceFrame, ...]]:
        """Map the source frames of some instructions."""
        frames = {frame: self._frame(frame) for frame in {f for chain in chains for f in chain}}
        return [tuple(map(frames.__getitem__, chain)) for chain in chains]

    def keep(self, is_allowed: Callable[[str], bool]) -> bool:
        """Put each allowed script and its map in the cache. Returns whether that grew."""
        grew, used = False, set(self.profile.texts(self.profile.sources.path))
        for row, found in self._found.items():
            script, origins = self._scripts[row], found.origins
            is_new = not (found.is_stored or script.content)
            if isinstance(origins, Mapped) and is_new and is_allowed(script.url):
                data_url = origins.map.as_data_url(used)
                grew |= self._sources.keep_text(kept_name(script.url), script.build, data_url)
                if found.text and (text := self.text(script.url, script.build)):
                    grew |= self._sources.keep(script.url, script.build, text)
        return grew

    def pack(
        self, profile: Profile, is_allowed: Callable[[str], bool]
    ) -> tuple[Profile, list[str]]:
        """Embed the allowed scripts' maps, without the sources' text. Also returns the scripts."""
        additions, map_url, packed = Additions(profile), profile.sources.map_url.copy(), []
        for row, mapped in self._of(Mapped).items():
            if is_allowed(self._scripts[row].url):
                map_url[row] = additions.string(mapped.map.as_data_url())
                packed.append(self._scripts[row].url)
        return additions.applied().replace(sources=profile.sources.replace(map_url=map_url)), packed

    def _of(self, kind: type[T]) -> dict[int, T]:
        return {row: f.origins for row, f in self._found.items() if isinstance(f.origins, kind)}

    def _frame(self, frame: SourceFrame) -> SourceFrame:
        found = self._by_url.get(frame.file or "")
        if found is None or found.origins is None:
            return frame
        function = at = None
        if frame.declared:
            (function,) = found.origins.functions(
                [ScriptFunction(frame.function, None, *frame.declared)]
            )
        if frame.line:
            (at,) = found.origins.positions(
                np.array([frame.line]), np.array([frame.column or NONE])
            )
        name = function.name if function else frame.function
        if at:
            return SourceFrame(name, at.file, at.line)
        return SourceFrame(name, function.script) if function else frame


def _scripts(profile: Profile) -> dict[int, Script]:
    """Return the sources that have JavaScript functions with positions, by their rows."""
    funcs, frames, sources = profile.funcs, profile.frames, profile.sources
    lib = np.full(len(sources) + 1, NONE)
    compiled = np.flatnonzero((frames.lib >= 0) & funcs.is_js[frames.func])
    lib[funcs.source[frames.func[compiled]]] = frames.lib[compiled]
    # The positions in a page's inline script count from the start of the page.
    is_whole = follow((sources.start_line <= 1) & (sources.start_column <= 1), funcs.source, False)
    wanted = funcs.is_js & (funcs.column > 0) & (funcs.line > 0) & is_whole
    is_exact = np.zeros(len(sources) + 1, np.bool_)
    is_exact[funcs.source[frames.func[(frames.column > 0) | (frames.lib >= 0)]]] = True
    has_transpiler = shows_transpiler(profile.texts(sources.path))
    return {
        row: dataclasses.replace(
            _script(profile, row, rows, lib.item(row)),
            has_only_lines=not is_exact[row],
            has_transpiler=has_transpiler,
        )
        for row, rows in apply.rows_by_source(funcs.source, wanted).items()
        if not (profile.source_path(row) or "").startswith(_NO_FILES)
    }


def _script(profile: Profile, row: int, funcs: Ints, lib: int) -> Script:
    original = profile.funcs.original[funcs]
    lines = profile.locations.line[original[original >= 0]].tolist()
    code = profile.libs[lib] if lib != NONE else None
    return Script(
        profile.source_path(row) or "",
        Build(code.key if has_id(code) else None, code.path) if code else Build(),
        apply.script_functions(profile, funcs[original < 0]),
        dict(zip(apply.script_functions(profile, funcs[original >= 0]), lines, strict=True)),
        profile.text(profile.sources.content.item(row)),
        profile.text(profile.sources.map_url.item(row)),
    )


def _within_reach(scripts: Collection[Script], sources: SourceFinder) -> set[str]:
    """Return the scripts that are worth a search: they or their maps may be on disk, or kept."""
    by_build: dict[Build, list[str]] = {}
    for script in scripts:
        bare = script.url.partition("?")[0]
        by_build.setdefault(script.build, []).extend((bare, f"{bare}.map"))
    found = {
        file.removesuffix(".map")
        for build, files in by_build.items()
        for file in filter(sources.reach(build), files)
    }
    return {
        script.url
        for script in scripts
        if script.url.partition("?")[0] in found or sources.kept_text(script.url, script.build)
    }
