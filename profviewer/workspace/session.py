"""One open profile: its file, its symbols and sources, and its cached results."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from profviewer.analysis.broken_stacks import gather_broken_stacks
from profviewer.analysis.cache import lazy
from profviewer.analysis.engine import Engine
from profviewer.analysis.own_language import unnamed_code_note
from profviewer.analysis.query import Query
from profviewer.analysis.view import View
from profviewer.model.profile import Profile
from profviewer.system.progress import SILENT, Progress
from profviewer.workspace.options import OpenOptions

if TYPE_CHECKING:
    from profviewer.symbols.maps.mapper import SourceMaps
    from profviewer.symbols.sources.download import SourceDownloads
    from profviewer.symbols.sources.finder import SourceFinder
    from profviewer.symbols.symbolizer import Symbolizer

Naming = tuple[Profile, Engine, str | None]


class Session:
    """Starts with the profile as recorded; `symbolicate` swaps in the one with names.

    Work in progress should hold on to a View, whose profile never changes.
    """

    def __init__(
        self,
        profile: Profile,
        path: Path | None = None,
        options: OpenOptions | None = None,
        symbolizer: Symbolizer | None = None,
    ) -> None:
        """Runs of one build may share a `symbolizer`. `path` is then only the run's name."""
        self.path = path
        self.options = options or OpenOptions()
        self.recorded = profile
        self.profile = profile
        self.engine = Engine(profile)
        self.maps: SourceMaps | None = None
        self.stacks_note: str | None = None  # how many stacks are broken, if many are
        self._names_note: str | None = None
        self._on_disk = None if symbolizer or path is None or str(path) == "-" else path
        if symbolizer:
            vars(self)["symbolizer"] = symbolizer

    @lazy
    def symbolizer(self) -> Symbolizer:
        from profviewer.symbols.symbolizer import Symbolizer

        return Symbolizer(self._on_disk, self.options.symbols, packed=self.recorded.packed)

    @lazy
    def sources(self) -> SourceFinder:
        from profviewer.symbols.sources.finder import SourceFinder

        return SourceFinder(self._on_disk, self.options.symbols)

    @lazy
    def source_downloads(self) -> SourceDownloads:
        from profviewer.symbols.sources.download import SourceDownloads

        return SourceDownloads(self.sources)

    @property
    def name(self) -> str:
        if self.path is None:
            return self.profile.meta.product or "profile"
        return "standard input" if str(self.path) == "-" else self.path.name

    @property
    def warnings(self) -> list[str]:
        """What the reader skipped or repaired, and what the scripts and stacks lack."""
        of_maps = self.maps.warnings if self.maps else []
        notes = filter(None, [self._names_note, self.stacks_note])
        of_symbols = self.symbolizer.warnings if "symbolizer" in vars(self) else []
        return [*self.profile.warnings, *of_symbols, *of_maps, *notes]

    def view(self, query: Query | None = None) -> View:
        engine = self.engine
        return View(engine, query or engine.default_query())

    def symbolicate(self, progress: Progress = SILENT) -> None:
        """Look up names, unless the options forbid it. Call it again after locating a lib."""
        if not self.options.symbolicate:
            return
        from profviewer.symbols.apply.names import with_readable_names, without_frame_details

        # Files are checked against the recorded symbols, so those are demangled afterwards.
        profile = self.symbolizer.symbolicate(without_frame_details(self.recorded), progress)
        self.show(with_readable_names(profile), progress)

    def show(self, profile: Profile, progress: Progress = SILENT) -> None:
        """Swap in a profile that has its names, and apply its source maps."""
        if (profile.funcs.is_js & (profile.funcs.source >= 0)).any():
            from profviewer.symbols.maps.mapper import SourceMaps

            self.maps = SourceMaps(profile, self.sources, progress)
            profile = self.maps.profile
        if profile is self.profile and self.stacks_note:
            return
        self._names_note = unnamed_code_note(profile)
        # Only the views see the one root, so a saved profile keeps its stacks as recorded.
        shown, self.stacks_note = gather_broken_stacks(profile)
        shown = self.maps.shown(shown) if self.maps else shown
        if shown is not self.profile:
            self.profile, self.engine = profile, Engine(shown)

    def naming(self) -> Naming:
        """Return what `symbolicate` has made of the profile."""
        return self.profile, self.engine, self.stacks_note

    def preview(self, naming: Naming) -> None:
        """Show what another session found. Listings need this one's own `symbolicate` first."""
        self.profile, self.engine, self.stacks_note = naming

    def close(self) -> None:
        if "symbolizer" in vars(self):
            self.symbolizer.close()
