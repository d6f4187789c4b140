"""The selected function's source and assembly, side by side and linked."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QWidget

from profviewer.analysis.beside.figures import figures_of
from profviewer.analysis.selection import Selection, selection_of
from profviewer.analysis.tree.nodes import ROOT
from profviewer.analysis.view import View
from profviewer.gui.commands.command import BoundCommand, Command
from profviewer.gui.commands.keys import add_shortcuts
from profviewer.gui.panes.base import Pane
from profviewer.gui.panes.code.assembly_panel import AssemblyPanel
from profviewer.gui.panes.code.choices import COMPILATION_COMMANDS
from profviewer.gui.panes.code.content import CodeContent, CodeRequest
from profviewer.gui.panes.code.links import Links
from profviewer.gui.panes.code.own_caller import OwnCallerOffer
from profviewer.gui.panes.code.panel import CodePanel
from profviewer.gui.panes.code.source_panel import OPEN_IN_EDITOR, SourcePanel
from profviewer.gui.panes.code.split import CodeSplit
from profviewer.gui.panes.figure_choice import figure_choice, offer_figures
from profviewer.gui.runtime.jobs import Stage
from profviewer.gui.runtime.pacing import paint_later
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.controls import column
from profviewer.gui.widgets.theme import code_font
from profviewer.model.table import NONE
from profviewer.symbols.sources.recorded import file_name
from profviewer.system.progress import Progress
from profviewer.text import printable, short_name
from profviewer.workspace.code.compilations import compilation_label
from profviewer.workspace.code.listings import Callee, Compilation


class _Step(NamedTuple):
    """Where a call or branch was followed from."""

    wanted: CodeRequest
    row: int
    selection: Selection | None  # the controller's, if following changed it


class CodePane(Pane):
    """A profile's source and assembly panels. Run `build` to its end before showing it."""

    def __init__(self, controller: Controller, parent: QWidget | None = None) -> None:
        super().__init__(controller, parent)
        self.setAccessibleName("Source and assembly")
        self.shown: CodeContent | None = None
        self._wanted: CodeRequest | None = None
        self._selection: Selection | None = None
        self._followed: list[_Step] = []
        self._following = False
        self._return_row = NONE
        self._counted_file = ""  # a missing file whose counts the user asked to see
        self.own_caller = OwnCallerOffer(controller, self)
        self.put_above(self.own_caller)
        self.splitter = CodeSplit(self.content)

    def build(self) -> Iterator[None]:
        """Make the widgets, in steps short enough for the window to stay live."""
        QFontMetrics(code_font()).horizontalAdvance("0")  # the first use of a font is slow
        yield
        self.source = SourcePanel(self.splitter)
        yield
        self.assembly = AssemblyPanel(self.splitter)
        yield
        self._links = Links(self.source, self.assembly, self._show_files)
        self.splitter.share()
        column(self.content, self.splitter)
        self.setFocusProxy(self.source)
        self._connect()
        self.show_notice("")

    def _connect(self) -> None:
        controller, source, assembly = self.controller, self.source, self.assembly
        controller.selection_changed.connect(self.follow_selection)
        controller.symbols_changed.connect(self.invalidate)
        controller.columns_changed.connect(self.invalidate)
        source.whole_file.toggled.connect(lambda _: self.invalidate())
        for panel in (source, assembly):
            offer_figures(controller, "code", panel.table)
        controller.code_requested.connect(self.setFocus)
        source.own_file_requested.connect(lambda: self._show_files(()))
        source.file_requested.connect(lambda file: self._show_files((file,)))
        assembly.compilation_chosen.connect(self._show_compilation)
        assembly.syntaxes.currentIndexChanged.connect(lambda _: self.invalidate())
        assembly.options.changed.connect(self.invalidate)
        source.room_requested.connect(self._show_counts)
        assembly.jump_requested.connect(self._jump)
        assembly.follow_requested.connect(self.follow)
        assembly.back_requested.connect(self.back)
        source.locate_requested.connect(self._locate_source)
        assembly.locate_requested.connect(self._locate_binary)
        assembly.table.commands.append(
            dataclasses.replace(OPEN_IN_EDITOR.on(source), in_menu=False)
        )
        assembly.choices.give_keys_to(source.table, assembly.table)
        add_shortcuts(self, self.commands())

    def commands(self) -> list[BoundCommand]:
        """Their keys work from the other panes too."""
        return [
            *(command.on(self.assembly.choices) for command in COMPILATION_COMMANDS),
            Command("Next Hot Row", "n", lambda: self._active().table.step_hot(1)),
            Command("Previous Hot Row", "N", lambda: self._active().table.step_hot(-1)),
            Command("Go to Hottest Line", "", self._links.go_to_hottest),
            Command("Open in Editor", "", self.source.open_in_editor),
        ]

    def _active(self) -> CodePanel:
        in_assembly = (
            self.assembly.isAncestorOf(self.focusWidget() or self)
            or not self.source.table.isVisible()
        )
        return self.assembly if in_assembly and not self.assembly.isHidden() else self.source

    def focus_search(self) -> None:
        self._active().find_bar.open()

    def _show_counts(self) -> None:
        self._counted_file = self.shown.source.file if self.shown else ""
        self.invalidate()

    # Showing

    def refresh(self, view: View) -> None:
        controller = self.controller
        if controller.selection is None:
            self.show_notice(
                "No function is selected", "Select one to see its source and assembly."
            )
            return
        wanted = self._wanted_for(self._marked(view, controller.selection))
        session, node, ahead = controller.session, controller.node, controller.ahead
        syntax, earlier = self.assembly.syntaxes.syntax, self.shown
        if controller.symbolicating and not ahead and session.profile.libs and earlier is None:
            self.show_notice("Reading symbols…")
            return
        choice, whole_file = figure_choice("code"), self.source.whole_file.isChecked()

        def work(progress: Progress) -> CodeContent | None:
            figures = choice.among(figures_of(view))
            if ahead is not None:
                first = None if earlier else ahead.get("listing", progress)
                if first is None or first.question != (view.query, node, wanted, syntax):
                    return None
                return first.content(view, figures)
            from profviewer.gui.panes.code.loading import load_content

            return load_content(
                session, view, node, wanted, syntax, earlier, figures, whole_file=whole_file
            )

        def done(content: CodeContent | None) -> None:
            if content is not None:
                self._show(content)
                return
            controller.hurry_symbols()
            if self.shown is None:
                self.show_notice("Reading symbols…")

        self.compute_in_turn(Stage.LISTING, work, done)

    def _marked(self, view: View, selection: Selection) -> Selection:
        """Return what the other panes mark: a stand-in, if a filter removed the selection."""
        node = self.controller.node
        # A call that was followed may lead to a function that has no node.
        if self._followed or node == ROOT:
            return selection
        if view.tree.nodes.func.item(node) in view.funcs.find(selection.func):
            return selection
        # The function list has rows that only another metric sampled, and so have no node.
        is_filtered = view.query.changes_stacks or view.query.search
        if len(selection.path) == 1 and not is_filtered and self.controller.figures:
            return selection
        return selection_of(view, view.tree, node)

    def _wanted_for(self, selection: Selection) -> CodeRequest:
        if self._wanted is None or selection != self._selection:
            last = self._followed[-1] if self._followed else None
            if last and not self._following and last.selection == selection:
                self._wanted, self._return_row, _ = self._followed.pop()
            elif self._following or self._wanted is None or self._wanted.func != selection.func:
                self._wanted = CodeRequest(selection.func)
                del self._followed[len(self._followed) * self._following :]
            self._selection, self._following = selection, False
        return self._wanted

    def _want(self, wanted: CodeRequest) -> None:
        self._wanted = wanted
        self.invalidate()

    def _show(self, content: CodeContent) -> None:
        if content.wanted != self._wanted:
            return
        earlier, self.shown = self.shown, content
        source, assembly = content.source, content.assembly
        self.own_caller.consider(content)
        if assembly is None and not source.file:
            name = printable(short_name(content.wanted.func.name))
            self.show_notice(f"No code for {name}", source.problem.detail if source.problem else "")
            return
        if earlier is None:
            paint_later(self)
        self.show_content()
        self.source.setVisible(bool(source.file))
        self.assembly.setVisible(assembly is not None)
        has_code = assembly is not None and assembly.listing.code.problem is None
        shrunk = bool(source.problem and has_code) and source.file != self._counted_file
        if shrunk != self.source.is_shrunk:
            self.source.shrink(shrunk)
            self.splitter.share(has_source=not shrunk)
        self.setFocusProxy(self.source if source.file and not shrunk else self.assembly)
        self.source.show_source(content)
        if assembly is not None:
            self.assembly.show_assembly(content, assembly)
        self.assembly.back.setVisible(bool(self._followed))
        self._links.update(content, earlier, self._return_row)
        self._return_row = NONE

    def _show_files(self, files: tuple[str, ...]) -> None:
        if self._wanted is not None and files != self._wanted.files:
            self._want(dataclasses.replace(self._wanted, files=files))

    def _show_compilation(self, compilation: Compilation) -> None:
        if self._wanted is not None:
            self._want(dataclasses.replace(self._wanted, compilation=compilation, files=()))

    # Locating missing files

    def _locate_source(self) -> None:
        if content := self.source.content:
            file, sources = content.source.file, self.controller.session.sources
            self._locate(self.source, file_name(file), partial(sources.locate, file))

    def _locate_binary(self) -> None:
        if assembly := self.assembly.assembly:
            lib, symbolizer = assembly.listing.compilation.lib, self.controller.session.symbolizer
            self._locate(self.assembly, lib.name, partial(symbolizer.locate, lib))

    def _locate(self, panel: CodePanel, name: str, use: Callable[[Path], None]) -> None:
        path = self.controller.session.path
        # Symbolicating also refreshes every pane, and keeps what was found in the cache.
        panel.locate(name, use, self.controller.symbolicate, str(path.parent) if path else "")

    # Following calls and branches

    def follow(self, row: int) -> None:
        """Go to where a call or branch of the assembly leads."""
        if self.shown is None or self.shown.assembly is None or self._wanted != self.shown.wanted:
            return
        listing = self.shown.assembly.listing
        here = dataclasses.replace(self.shown.wanted, compilation=listing.compilation)
        callee, target = listing.code.callees.get(row), listing.code.jumps[row]
        if callee is None and listing.code.instructions[row].target == listing.compilation.address:
            target = 0
        if target != NONE or (callee and callee.func == here.func and not here.is_unsampled):
            self._jump(row, max(target, 0))
        elif callee and (callee.func or callee.symbol):
            selects = callee.func not in (None, here.func)
            self._follow_call(_Step(here, row, self._selection if selects else None), callee)

    def _jump(self, row: int, target: int) -> None:
        """Go to another row of the same assembly, in a way that Back undoes."""
        if self.shown and self.shown.assembly:
            compilation = self.shown.assembly.listing.compilation
            here = dataclasses.replace(self.shown.wanted, compilation=compilation)
            self._followed.append(_Step(here, row, None))
            self.assembly.back.show()
            self.assembly.table.choose_row(target)

    def _follow_call(self, step: _Step, callee: Callee) -> None:
        self._followed.append(step)
        if callee.func and (selection := step.selection):
            above = () if selection.inverted else selection.path
            self._following = True
            self.controller.select(Selection((*above, callee.func)), record=True)
        elif callee.func:
            self._want(CodeRequest(callee.func))
        elif (symbol := callee.symbol) and step.wanted.compilation:
            lib, label = step.wanted.compilation.lib, compilation_label(symbol.name)
            unsampled = Compilation(lib, NONE, symbol.name, symbol.address, symbol.size, label)
            self._want(CodeRequest(step.wanted.func, unsampled, is_unsampled=True))

    def back(self) -> None:
        if self._followed and (selection := self._followed[-1].selection):
            # Not the controller's Back, which would first undo any later change of the query.
            self.controller.select(selection, record=True)
        elif self._followed:
            wanted, self._return_row, _ = self._followed.pop()
            self._want(wanted)
