"""The source side of the code pane."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from profviewer.errors import ProfileError
from profviewer.gui.commands.command import Command
from profviewer.gui.panes.code.columns import (
    line_number_column,
    row_heat,
    source_column,
    weight_columns,
)
from profviewer.gui.panes.code.content import CodeContent
from profviewer.gui.panes.code.lexing import ScrollLexer
from profviewer.gui.panes.code.panel import CodePanel
from profviewer.gui.widgets.controls import add_widgets, flat_button
from profviewer.gui.widgets.labels import button_text, tooltip
from profviewer.symbols.sources.editor import editor_command
from profviewer.symbols.sources.recorded import file_name


class SourcePanel(CodePanel):
    """A source file with the weights of its lines."""

    own_file_requested = Signal()  # back to the function's own file
    file_requested = Signal(str)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__("Source", parent)
        self.content: CodeContent | None = None
        self.own_file = flat_button(
            "", "Back to the function's own file", self.own_file_requested.emit
        )
        self.hottest = flat_button(
            "Hottest", "Go to the hottest line (h)", self.table.go_to_hottest
        )
        self.edit = flat_button("Edit", "Open in editor at this line (e)", self.open_in_editor)
        self.whole_file = flat_button(
            "Whole file", "Add the other functions on these lines, such as a template's instances"
        )
        self.whole_file.setCheckable(True)
        self.generated = flat_button(
            "Generated", "Show the script that this was compiled to", self._ask_for_generated
        )
        add_widgets(
            self.bar, self.own_file, self.generated, self.whole_file, self.hottest, self.edit
        )
        self.table.commands.insert(0, OPEN_IN_EDITOR.on(self))
        self._lexer = ScrollLexer(self.table)

    def show_source(self, content: CodeContent) -> None:
        self.content = content
        listing, view, heat = content.source, content.view, row_heat(content.source)
        columns = (
            *weight_columns(listing, view, content.beside_source),
            line_number_column(listing, heat),
            source_column(listing, content.text, heat),
        )
        self.table.set_columns(columns, listing.heat(), listing.hottest_row())
        self._lexer.set_texts([(content.text, np.arange(len(listing)))])

        path = listing.found.path
        origin = "from debuginfod" if listing.found.is_downloaded else "embedded in the profile"
        where = str(path) if path else origin * (listing.problem is None)
        tip = tooltip(where, f"Recorded as {listing.file}")
        self.title.show_text(file_name(listing.file), tip)
        self.subtitle.show_text(str(path.parent) if path else where, tip)
        own_file = None if content.wanted.is_unsampled else content.wanted.func.file
        self.own_file.setText(button_text(f"‹ {file_name(own_file or '')}"))
        self.own_file.setVisible(
            bool(content.wanted.files and own_file) and own_file != listing.file
        )
        self.generated.setVisible(listing.generated not in (None, listing.file))
        self.whole_file.setVisible(content.shares_lines)
        self.edit.setEnabled(path is not None)
        if problem := listing.problem:
            self.explain_problem(problem, can_locate=True)
        else:
            text = " ".join(filter(None, (listing.warning, listing.note)))
            is_stale = listing.warning is not None
            self.explain(text, warning=is_stale, can_locate=is_stale and path is not None)

    def _ask_for_generated(self) -> None:
        if self.content:
            self.file_requested.emit(self.content.source.generated)

    def open_in_editor(self) -> None:
        listing = self.content and self.content.source
        if not listing or listing.found.path is None:
            return
        line = listing.numbers.item(max(self.table.current_row, 0))
        try:
            if not listing.found.path.is_file():
                raise ProfileError(f"{listing.found.path} no longer exists.")
            start_detached(editor_command(listing.found.path, line))
        except ProfileError as error:
            self.complain("The editor could not be opened", error)


OPEN_IN_EDITOR: Command[[SourcePanel]] = Command(
    "Open in Editor", "e", SourcePanel.open_in_editor, shown=lambda panel: panel.edit.isEnabled()
)


def start_detached(command: list[str]) -> None:
    from PySide6.QtCore import QProcess

    started, _ = QProcess.startDetached(command[0], command[1:])
    if not started:
        raise ProfileError(f"{command[0]} could not be started.")
