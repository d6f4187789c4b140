"""The Locate… buttons: asking for a missing source file or binary, and using it."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QWidget

from profviewer.errors import ProfileError
from profviewer.gui.panes.code.assembly_panel import AssemblyPanel
from profviewer.gui.panes.code.panel import CodePanel
from profviewer.gui.panes.code.source_panel import SourcePanel
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.state.controller import Controller
from profviewer.symbols.sources.recorded import file_name
from profviewer.system.progress import Progress
from profviewer.text import printable


class Locator(QObject):
    def __init__(
        self, controller: Controller, source: SourcePanel, assembly: AssemblyPanel, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._controller, self._source, self._assembly = controller, source, assembly
        self._job = Job(self)
        source.banner.locate_requested.connect(self._locate_source)
        assembly.banner.locate_requested.connect(self._locate_binary)

    def _locate_source(self) -> None:
        if content := self._source.content:
            file, sources = content.source.file, self._controller.session.sources
            self._locate(self._source, file_name(file), lambda path: sources.locate(file, path))

    def _locate_binary(self) -> None:
        if assembly := self._assembly.assembly:
            lib, symbolizer = assembly.listing.compilation.lib, self._controller.session.symbolizer
            self._locate(self._assembly, lib.name, lambda path: symbolizer.locate(lib, path))

    def _locate(self, panel: CodePanel, name: str, use: Callable[[Path], None]) -> None:
        profile = self._controller.session.path
        folder = str(profile.parent) if profile else ""
        chosen, _ = QFileDialog.getOpenFileName(panel, f"Locate {printable(name)}", folder)

        def work(_: Progress) -> str | None:
            try:
                use(Path(chosen))
            except ProfileError as error:
                return str(error)
            return None

        def done(fault: str | None) -> None:
            if fault:
                panel.complain("That file was not used", fault)
            else:
                panel.complaint.hide()
                # This also refreshes every pane, and keeps what was found in the cache.
                self._controller.symbolicate()

        if chosen:
            self._job.start(work, done)
