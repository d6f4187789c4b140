"""The selected function's two sources and two assemblies, aligned."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from profviewer.analysis.view import View
from profviewer.diff.code.aligned import Aligned
from profviewer.gui.compare.code_content import AlignedContent, load_content
from profviewer.gui.compare.code_panel import AlignedPanel
from profviewer.gui.compare.code_split import PanelSplit
from profviewer.gui.compare.controller import CompareController
from profviewer.gui.compare.pane import ComparePane
from profviewer.gui.panes.code import columns
from profviewer.gui.panes.code.arrows import Arrows
from profviewer.gui.panes.code.choices import CompilationChoice, SyntaxChoice
from profviewer.gui.panes.code.highlight import Highlighter
from profviewer.gui.panes.code.lexing import ScrollLexer
from profviewer.gui.panes.code.options import ListingOptions
from profviewer.gui.runtime.jobs import Job, Stage
from profviewer.gui.widgets.controls import add_widgets, column
from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.table.columns import TableColumn
from profviewer.model.table import NONE
from profviewer.report import summary
from profviewer.report.aligned_words import SIDE_NAMES, caveats, pair_label
from profviewer.symbols.disassembly.decode import has_syntaxes
from profviewer.symbols.sources.recorded import file_name
from profviewer.text import short_name
from profviewer.workspace.code.listings import AssemblyListing, SourceListing

_ALIGNED_LOCATION = 12


class AlignedCodePane(ComparePane):
    """A comparison's source and assembly panels. Run `build` to its end before showing it."""

    located = Signal()  # a binary was found, so the functions must be matched again

    queued = False  # in a big comparison it takes seconds, which no other pane should wait for

    def __init__(self, compare: CompareController, parent: QWidget) -> None:
        super().__init__(compare, parent)
        self.shown: AlignedContent | None = None
        self._asked: tuple[object, ...] = ()
        self._func, self._index = NONE, 0
        self._filling = Job(self)
        self._steps: Iterator[None] = iter(())

    def build(self) -> Iterator[None]:
        """Make the widgets, in steps short enough for the window to stay live."""
        self._split = split = PanelSplit(self, self.content)
        yield from split.build()
        self.source, self.assembly, self.toggles = split.source, split.assembly, split.toggles
        self.choices, self.syntaxes = CompilationChoice(), SyntaxChoice()
        self.choices.setToolTip("The machine functions that hold this function ([ and ])")
        self.choices.activated.connect(self._choose_compilation)
        self.choices.give_keys_to(self.source.table, self.assembly.table)
        self.syntaxes.currentIndexChanged.connect(lambda _: self.invalidate())
        self.options = ListingOptions(has_percent=False)
        self.options.changed.connect(self._show_again)
        add_widgets(self.assembly.bar, self.choices, self.syntaxes, self.options)
        for panel in (self.source, self.assembly):
            panel.locate_requested.connect(partial(self._locate, panel))
            panel.room_requested.connect(self._show_counts)
            panel.table.commands += self.options.commands
            panel.table.item_chosen.connect(partial(self._link, panel))
        column(self.content, split)
        self.setFocusProxy(self.source)
        self._lexer = ScrollLexer(self.source.table)
        self.controller.selection_changed.connect(self.invalidate)
        self.show_notice("Reading the code…")

    def refresh(self, view: View) -> None:
        func, syntax = self.compare.func, self.syntaxes.syntax
        if func != self._func:
            self._func, self._index = func, 0
        asked = (self.compare.difference, func, self._index, syntax)
        if func == NONE:
            self.cancel()
            self.show_notice("No function is selected", "Select one to compare its code.")
        elif asked != self._asked:
            work = partial(load_content, self.compare.comparison, *asked)
            self.compute_in_turn(Stage.LISTING, work, self._show)
        self._asked = asked

    def preview(self) -> None:
        # The code needs no call nodes, but waits until they are begun, after the first picture.
        if self.controller.busy:
            self.refresh(self.compare.difference.view)

    def reveal(self) -> None:
        if not self._split.is_open:
            self.toggle()

    def toggle(self) -> None:
        self._split.set_open(not self._split.is_open)

    def _show_counts(self) -> None:
        self._split.show_counts()
        self._show_again()

    def _show_again(self) -> None:
        if self.shown:
            self._show(self.shown)

    def _choose_compilation(self, index: int) -> None:
        self._index = index
        self.invalidate()

    # Showing

    def _show(self, content: AlignedContent) -> None:
        """The first content is slow to lay out, so that takes several turns."""
        self._filling.cancel()
        collections.deque(self._steps, 0)  # whatever is left of them
        is_first, self._steps = self.shown is None, self._fill(content)
        if is_first:
            self._filling.step_through(self._steps, lambda: None)
        else:
            collections.deque(self._steps, 0)

    def _fill(self, content: AlignedContent) -> Iterator[None]:
        old, self.shown = self.shown, content
        difference = content.code.difference
        same = old is not None and _subject(old) == _subject(content)
        if old is None:
            self.setUpdatesEnabled(False)
        self.show_content()
        source_text = [
            _source_columns(side.listing, text) if side and text else []
            for side, text in zip(content.source.sides, content.texts, strict=True)
        ]
        (line, instruction), folding = content.opening_rows(), self.options.folds
        self.source.show_aligned(
            content.source, difference, source_text, line, stay=same, folding=folding
        )
        lines = zip(content.texts, content.source.rows, strict=True)
        self._lexer.set_texts([(text, rows) for text, rows in lines if text])
        yield
        instructions = [
            self._assembly_columns(content, side.listing, arrows) if side and arrows else []
            for side, arrows in zip(content.assembly.sides, content.arrows, strict=True)
        ]
        stay = same and old is not None and old.index == content.index
        self.assembly.show_aligned(
            content.assembly, difference, instructions, instruction, stay=stay, folding=folding
        )
        yield
        self._split.fit(content)
        yield
        self._describe(content)
        yield
        self.setUpdatesEnabled(True)

    def _assembly_columns(
        self, content: AlignedContent, listing: AssemblyListing, arrows: Arrows
    ) -> list[TableColumn]:
        no_heat, addresses = np.zeros(len(content.assembly)), self.options.addresses
        hints, metric = dict.fromkeys(listing.skid, "↑ skid?"), content.code.difference.view.metric
        found = [
            columns.address_column(listing, no_heat, addresses, "Addr"),
            arrows.column(self.assembly.table, listing.loop_totals, no_heat),
            columns.instruction_column(listing, no_heat, hints, metric, addresses, compact=True),
        ]
        if any(content.rows_of_line):
            found.append(columns.location_column(listing, no_heat, _ALIGNED_LOCATION))
        return found

    def _describe(self, content: AlignedContent) -> None:
        files = [side.listing.file for side in content.source.sides if side and side.listing.file]
        self.source.title.show_text(short_name(content.name), tooltip(content.name))
        remark = summary.remark(content.code.difference, content.code.func)
        where = " → ".join(dict.fromkeys(map(file_name, files)))
        self.source.subtitle.show_text(
            " · ".join(filter(None, (where, remark))), tooltip("", *files)
        )
        pairs = content.code.compilations
        texts = [f"{at}/{len(pairs)}  {pair_label(pair)}" for at, pair in enumerate(pairs, 1)]
        self.choices.show_choices(texts, content.index)
        self.assembly.subtitle.show_text(
            pair_label(pairs[content.index]) if len(pairs) == 1 else ""
        )
        listings = [side.listing for side in content.assembly.sides if side]
        self.syntaxes.setVisible(any(has_syntaxes(each.code.arch) for each in listings))
        for panel, aligned in ((self.source, content.source), (self.assembly, content.assembly)):
            _explain(panel, aligned, [len(runs) for runs in content.code.runs])

    def _link(self, chosen: AlignedPanel, row: int) -> None:
        """A line marks its instructions, and an instruction its line, on both sides."""
        if self.shown is None:
            return
        other, rows = (
            (self.assembly, self.shown.instructions_of(row))
            if chosen is self.source
            else (self.source, self.shown.lines_of(row))
        )
        chosen.table.mark(())
        other.table.mark(rows)
        if rows and other.aligned is not None:
            weight = np.abs(other.aligned.totals[0]) + np.abs(other.aligned.totals[1])
            other.table.reveal(max(rows, key=weight.item))

    def _locate(self, panel: AlignedPanel) -> None:
        if self.shown is None or panel.aligned is None:
            return
        side, name, use = self.shown.missing_file(panel.aligned)
        done = self._reload if panel is self.source else self.located.emit
        panel.locate(f"the {SIDE_NAMES[side].lower()} build's {name}", use, done)

    def _reload(self) -> None:
        self._asked = ()
        self.invalidate()


def _subject(content: AlignedContent) -> tuple[int, bool]:
    """While this stays the same, the tables keep their place."""
    return content.code.func, content.code.difference.scope.swapped


def _source_columns(listing: SourceListing, text: Highlighter) -> list[TableColumn]:
    no_heat = np.zeros(len(listing))
    return [
        columns.line_number_column(listing, no_heat),
        columns.source_column(listing, text, no_heat),
    ]


def _explain(panel: AlignedPanel, aligned: Aligned[Any], run_counts: Sequence[int]) -> None:
    text, is_warning, problems = caveats(aligned, run_counts)
    panel.explain(
        text,
        searched=problems[0].searched if problems else (),
        warning=is_warning,
        can_locate=any(problem.can_locate for problem in problems),
    )
