"""The assembly side of the code pane."""

from __future__ import annotations

from collections import ChainMap
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from profviewer.gui.commands.command import Command
from profviewer.gui.panes.code.arrows import Arrows
from profviewer.gui.panes.code.choices import CompilationChoice, SyntaxChoice
from profviewer.gui.panes.code.columns import (
    address_column,
    instruction_column,
    location_column,
    row_heat,
    weight_columns,
)
from profviewer.gui.panes.code.content import Assembly, CodeContent
from profviewer.gui.panes.code.folds import Folds
from profviewer.gui.panes.code.options import ListingOptions
from profviewer.gui.panes.code.panel import CodePanel
from profviewer.gui.panes.code.spot_bar import SPOT_COMMANDS, SpotBar
from profviewer.gui.panes.code.tracer import RegisterTracer
from profviewer.gui.widgets import controls
from profviewer.gui.widgets.amounts import amount_text
from profviewer.gui.widgets.controls import ElidedLabel, add_widgets, flat_button
from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.table.columns import TableColumn
from profviewer.model.table import NONE
from profviewer.symbols.disassembly.decode import has_syntaxes
from profviewer.text import format_percent, short_name
from profviewer.workspace.code.spot_wording import fold_text
from profviewer.workspace.code.wording import address_shift, frame_text, instruction_text

_CHOICE_CHARS = 40


class AssemblyPanel(CodePanel):
    """One compilation's instructions with their weights, branches and source lines."""

    compilation_chosen = Signal(object)
    follow_requested = Signal(int)  # the row of a call or branch
    jump_requested = Signal(int, int)  # from one row to another
    back_requested = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__("Assembly", parent)
        self.assembly: Assembly | None = None
        self.tracer = RegisterTracer(self.table)
        self.options, self.spots = ListingOptions(), SpotBar(self)
        self._is_folding = False
        self.back = flat_button(
            "‹ Back", "Back to the call or branch (Backspace)", self.back_requested.emit
        )
        self.back.hide()
        self.previous = flat_button("‹", "Previous compilation ([)", lambda: self.choices.step(-1))
        self.next = flat_button("›", "Next compilation (])", lambda: self.choices.step(1))
        self.choices, self.syntaxes = CompilationChoice(), SyntaxChoice()
        self.choices.setMaximumWidth(_CHOICE_CHARS * self.fontMetrics().averageCharWidth())
        self.choices.setMinimumWidth(60)
        self.choices.activated.connect(self._choose)
        self.hottest = flat_button(
            "Hottest", "Go to the hottest instruction (h)", self.table.go_to_hottest
        )
        self.bar.insertWidget(0, self.back)
        add_widgets(self.bar, self.previous, self.choices, self.next, self.syntaxes)
        add_widgets(self.bar, self.options, self.hottest)
        self.body.insertWidget(1, self.spots)
        self.footer = ElidedLabel(dim=True)
        self.footer.setAccessibleName("The selected instruction's inline chain")
        self._strip = QWidget(self)
        controls.row(self._strip).addWidget(self.footer)
        add_widgets(self.body, self.spots.model_strip, self._strip)

        self.table.commands[:0] = [command.on(self) for command in ASSEMBLY_COMMANDS]
        self.table.commands += [*(c.on(self.spots) for c in SPOT_COMMANDS), *self.options.commands]
        self.spots.row_chosen.connect(lambda row: self.table.choose_row(row, centre=True))
        self.tracer.changed.connect(self._describe_current)
        self.table.item_opened.connect(self.follow_current)
        self.table.text_clicked.connect(self._click)
        self.table.selectionModel().currentRowChanged.connect(self._describe_current)

    def show_assembly(self, content: CodeContent, assembly: Assembly) -> None:
        listing, view, options = assembly.listing, content.view, self.options
        is_same = self.assembly is not None and self.assembly.listing.code is listing.code
        folds = Folds(
            len(listing), assembly.folds if options.folds else (), partial(fold_text, listing)
        )
        if is_same and self._is_folding:
            folds = self.table.folds.still_in(folds)
        self.assembly, self._is_folding = assembly, options.folds
        self.tracer.use(listing.code, address_shift(listing.code, options.addresses))
        columns = self._columns(content, assembly)
        self.table.set_columns(columns, listing.heat(), listing.hottest_row(), folds)
        self.spots.load(listing, view.profile)
        compilation, code = listing.compilation, listing.code
        name = compilation.name if content.wanted.is_unsampled else content.wanted.func.name
        total = compilation.total if compilation.address is None else listing.symbol_total
        share = format_percent(total, view.denominator)
        weight = f"{amount_text(total, view.metric)}, {share}" if total else "no samples"
        tip = tooltip(
            compilation.name,
            compilation.lib.path,
            f"This machine function: {weight}",
            code.note or "",
        )
        self.title.show_text(short_name(name), tip)
        place = compilation.lib.name if listing.own.all() or code.problem else compilation.label
        self.subtitle.show_text(weight if len(assembly.choices) > 1 else f"{weight} · {place}", tip)
        self._list_choices(assembly)
        self.syntaxes.setVisible(has_syntaxes(code.arch) and not code.problem)
        self._strip.setVisible(bool(assembly.rows_of_line or code.note or not code.problem))
        self._describe_current()
        if problem := code.problem:
            share = format_percent(content.missing_self, view.denominator)
            missing = f" · {share} of the self weight" * bool(content.missing_self)
            self.explain_problem(problem, problem.can_locate, missing)
        elif not content.source.file and content.source.problem:
            self.explain(content.source.problem.detail)
        else:
            self.explain()

    def _columns(self, content: CodeContent, assembly: Assembly) -> list[TableColumn]:
        listing, view, heat = assembly.listing, content.view, row_heat(assembly.listing)
        addresses, tracer = self.options.addresses, self.tracer
        whole = listing.symbol_total if self.options.percent else None
        hints = ChainMap(tracer.hints, dict(assembly.hints))
        columns = [
            *weight_columns(listing, view, content.beside_assembly, whole),
            address_column(listing, heat, addresses),
            Arrows(assembly.lanes).column(self.table, listing.loop_totals, heat),
            instruction_column(
                listing, heat, hints, view.metric, addresses, lambda: tracer.register
            ),
        ]
        return [*columns, location_column(listing, heat)] if assembly.rows_of_line else columns

    def _list_choices(self, assembly: Assembly) -> None:
        choices = assembly.choices
        weights = [c.self if choices[0].self else c.total for c in choices]
        libs_differ = len({choice.lib.key for choice in choices}) > 1
        texts = [
            f"{place}/{len(choices)} · {format_percent(weight, sum(weights))} · {choice.label}"
            + f" · {choice.lib.name}" * libs_differ
            for place, (choice, weight) in enumerate(zip(choices, weights, strict=True), 1)
        ]
        self.choices.show_choices(texts, choices.index(assembly.listing.compilation))
        self.choices.setToolTip(tooltip(self.choices.currentText(), "Its share of the function"))
        widest = self.fontMetrics().horizontalAdvance(max(texts, key=len)[:100])
        self.choices.view().setMinimumWidth(widest + 40)
        for widget in (self.previous, self.next):
            widget.setVisible(len(choices) > 1)

    def can_follow(self) -> bool:
        code, row = self.assembly and self.assembly.listing.code, self.table.chosen_row
        return bool(code and row != NONE and (row in code.callees or code.jumps[row] != NONE))

    def _choose(self, place: int) -> None:
        if self.assembly:
            self.compilation_chosen.emit(self.assembly.choices[place])

    def follow_current(self) -> None:
        if self.table.chosen_row != NONE:
            self.follow_requested.emit(self.table.chosen_row)

    def _describe_current(self) -> None:
        code, row = self.assembly and self.assembly.listing.code, self.table.chosen_row
        chain = code.chains[row] if code and 0 <= row < len(code.chains) else ()
        texts = [frame_text(frame) for frame in reversed(chain)]
        note = (code and code.note) or ""
        if origins := self.tracer.text_for(row):
            self.footer.show_text(origins, tooltip("", origins, "Press o to go there."))
        else:
            self.footer.show_text("  ›  ".join(texts) or note, tooltip("", *texts, note))
        self.spots.follow(row)

    def _click(self, row: int, column: int, character: int) -> None:
        """A click on a callee's name follows it, and one on a register traces it."""
        if self.assembly is None or not self.table.cells.columns[column].stretches:
            return
        code = self.assembly.listing.code
        text, name_at = instruction_text(code, row, address_shift(code, self.options.addresses))
        self.tracer.trace_at(row, character)
        if row in code.callees and name_at <= character < len(text):
            self.follow_requested.emit(row)

    def go_to_origin(self) -> None:
        self.jump_requested.emit(self.table.chosen_row, self.tracer.next_origin())


ASSEMBLY_COMMANDS: list[Command[[AssemblyPanel]]] = [
    Command("Follow", "Enter", AssemblyPanel.follow_current, shown=AssemblyPanel.can_follow),
    Command("Back", "Backspace", lambda panel: panel.back_requested.emit(), in_menu=False),
    Command("Trace the Next Register", "r", lambda panel: panel.tracer.step(), in_menu=False),
    Command(
        "Go to Where the Register Was Set",
        "o",
        AssemblyPanel.go_to_origin,
        shown=lambda panel: panel.tracer.hints,
    ),
]
