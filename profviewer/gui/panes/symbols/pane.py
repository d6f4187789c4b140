"""The Symbols panel."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QPlainTextEdit, QVBoxLayout, QWidget

from profviewer.analysis.view import View
from profviewer.gui.panes.base import Pane
from profviewer.gui.panes.symbols.rows import LibRow, lib_rows
from profviewer.gui.panes.symbols.switches import ServerSwitches
from profviewer.gui.panes.symbols.table import LibsTable
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.controls import Banner, ElidedLabel, push_button
from profviewer.model.metric import Metric
from profviewer.system.progress import Progress


class SymbolsPane(Pane):
    """Each lib's weight and symbols, with ways to find those that are missing."""

    def __init__(self, controller: Controller, parent: QWidget | None = None) -> None:
        super().__init__(controller, parent)
        self.setAccessibleName("Symbols")
        self._symbolizer = controller.session.symbolizer
        self._locating = Job(self)
        self.table = LibsTable(self)
        self.details = QPlainTextEdit(self, readOnly=True, tabChangesFocus=True)
        self.details.setAccessibleName("Details of the selected library")
        self.banner, self.phase = Banner(), ElidedLabel(dim=True)
        choose_file = partial(self._choose, QFileDialog.FileMode.ExistingFile)
        choose_folder = partial(self._choose, QFileDialog.FileMode.Directory)
        self.locate_button = push_button("Locate…", choose_file)
        self.folder_button = push_button("Search a Folder…", choose_folder)
        self.again_button = push_button("Search Again", self._search_again)
        self.stop_button = push_button("Stop Downloading", self._symbolizer.stop_downloads)
        self.switches = ServerSwitches(self._symbolizer.options, self)
        self._lay_out()

        self.switches.changed.connect(self._use_servers)
        self._locating.failed.connect(lambda error: self.banner.say(f"Not used: {error}"))
        self.table.item_chosen.connect(self._show_selected)
        self.table.item_opened.connect(lambda _: choose_file())
        controller.symbols_changed.connect(self.invalidate)
        controller.status_changed.connect(self._show_phase)
        self._show_phase("")
        self._show_selected()

    def _lay_out(self) -> None:
        buttons = QHBoxLayout()
        for button in (self.locate_button, self.folder_button, self.again_button, self.stop_button):
            button.setAutoDefault(False)
            buttons.addWidget(button)
        buttons.addWidget(self.phase, 1)
        layout = QVBoxLayout(self.content)
        layout.addWidget(self.table, 3)
        layout.addWidget(self.details, 2)
        layout.addWidget(self.banner)
        layout.addLayout(buttons)
        layout.addWidget(self.switches)

    def refresh(self, view: View) -> None:
        if not self.controller.session.options.symbolicate:
            self.show_notice("Symbols are turned off", "The file was opened with --no-symbolicate.")
            return
        if not view.profile.libs:
            self.show_notice("No native libraries", "Every name in this profile came with it.")
            return
        symbolizer = None if self.controller.symbolicating else self._symbolizer

        def work(_: Progress) -> tuple[list[LibRow], Metric, float]:
            return lib_rows(view, symbolizer), view.metric, view.denominator

        self.show_content()
        self.compute(work, lambda result: self.table.show_libs(*result))

    def locate(self, path: Path) -> None:
        """Take the selected lib's symbols from this file or folder, if it is the right build."""
        if (row := self.table.selected) is not None:
            self.banner.hide()
            self._locating.start(
                lambda progress: self._symbolizer.locate(row.lib, path, progress),
                lambda _: self.controller.symbolicate(),
            )

    def _show_selected(self) -> None:
        row = self.table.selected
        self.details.setPlainText(row.details() if row else "")
        self.locate_button.setEnabled(row is not None)
        self.folder_button.setEnabled(row is not None)

    def _show_phase(self, phase: str) -> None:
        self.phase.setText(phase)
        self.stop_button.setVisible(phase.startswith("Downloading"))

    def _choose(self, mode: QFileDialog.FileMode) -> None:
        if (row := self.table.selected) is None:
            return
        path = self.controller.session.path
        dialog = QFileDialog(self, f"Locate {row.name}", str(path.parent) if path else "")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(mode)
        dialog.fileSelected.connect(lambda chosen: self.locate(Path(chosen)))
        dialog.open()

    def _use_servers(self, debuginfod: bool, servers: tuple[str, ...]) -> None:
        self._symbolizer.use_servers(debuginfod=debuginfod, servers=servers)
        self._search_again()

    def _search_again(self) -> None:
        self.banner.hide()
        self.controller.symbolicate(self._symbolizer.search_again)
