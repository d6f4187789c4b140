"""The columns of source and of assembly. Pass them `through` an alignment to compare two builds."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from profviewer.analysis.beside.figures import WeighedFigure
from profviewer.analysis.view import View
from profviewer.gui.panes.code.cells import heat_column, percent_column
from profviewer.gui.panes.code.highlight import Highlighter
from profviewer.gui.widgets.amounts import amount_text
from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.table.columns import Cell, TableColumn, TextSpan
from profviewer.gui.widgets.table.figures import figure_column
from profviewer.model.metric import Metric
from profviewer.model.table import Floats
from profviewer.symbols.disassembly.instruction import Flow
from profviewer.symbols.disassembly.registers import registers_in
from profviewer.text import format_percent, printable
from profviewer.workspace.code.listings import AssemblyListing, Listing, SourceListing
from profviewer.workspace.code.wording import (
    ADDRESS_STYLES,
    address_shift,
    chain_text,
    compact_text,
    frame_text,
    instruction_text,
    text_widths,
)

_ROW_HEAT = 0.55  # the share of a weight's heat that its code gets, so that the code stays legible
_LONGEST_LOCATION = 20
_OPERAND = re.compile(
    r"(?P<dim>\b(?:t?byte|\w*word)(?: ptr)?\b)|(?P<number>[#$]?-?\b(?:0x[0-9a-f]+|\d+)\b)"
)


def row_heat(listing: Listing) -> Floats:
    heat = listing.heat()
    return heat / (heat.max(initial=0) or 1) * _ROW_HEAT


def weight_columns(
    listing: Listing, view: View, beside: Sequence[WeighedFigure], whole: float | None = None
) -> list[TableColumn]:
    """With a `whole`, Total and Self are percentages of it."""
    own = []
    for title, weights in (("Total", listing.total), ("Self", listing.self)):
        column = heat_column(
            title, weights, view.metric, view.denominator, own=listing.own, crowded=bool(beside)
        )
        own.append(column if whole is None else percent_column(column, title, weights, whole))
    return [*own, *(_figure_column(listing, each) for each in beside)]


def _figure_column(listing: Listing, weighed: WeighedFigure) -> TableColumn:
    figure, view = weighed.figure, weighed.figure.view
    if figure.ratio:
        return dataclasses.replace(figure_column(weighed), key="")
    weights = weighed.values(np.arange(len(listing)))
    return heat_column(
        figure.part.title(), weights, view.metric, view.denominator, own=listing.own, crowded=True
    )


def line_number_column(listing: SourceListing, heat: Floats) -> TableColumn:
    chars = max(len(str(listing.numbers.max(initial=0))), 4)
    return TableColumn(
        "Line",
        lambda row: Cell(str(listing.numbers.item(row)), style="dim", heat=heat.item(row)),
        chars,
        right=True,
    )


def source_column(listing: SourceListing, text: Highlighter, heat: Floats) -> TableColumn:
    def cell(row: int) -> Cell:
        if listing.own[row]:
            return Cell(text.lines[row], spans=text.spans(row), heat=heat.item(row))
        return Cell(text.lines[row], style="dim")

    return TableColumn("Source", cell, text.longest, stretches=True)


def address_column(
    listing: AssemblyListing, heat: Floats, style: str, title: str = "Address"
) -> TableColumn:
    starts, shift = listing.code.starts, address_shift(listing.code, style)
    return TableColumn(
        title,
        lambda row: Cell(f"{starts.item(row) + shift:x}", style="dim", heat=heat.item(row)),
        max(len(f"{starts.item(-1) + shift:x}"), len(title)),
        right=True,
        description=ADDRESS_STYLES[style],
    )


def instruction_column(
    listing: AssemblyListing,
    heat: Floats,
    hints: Mapping[int, str],
    metric: Metric,
    addresses: str,
    register: Callable[[], str | None] = lambda: None,
    *,
    compact: bool = False,
) -> TableColumn:
    """`hints` is `wording.row_hints`, and `register` gives the register to highlight."""
    code, shift = listing.code, address_shift(listing.code, addresses)

    def cell(row: int) -> Cell:
        text, name_at = instruction_text(code, row, shift)
        text, name_at = compact_text(code, row, text, name_at) if compact else (text, name_at)
        text = printable(text)
        registers = list(registers_in(text[:name_at], code.arch))
        marked = [(start, end) for start, end, whole in registers if whole == register()]
        spans = _spans(listing, row, text, name_at, registers) if listing.own[row] else ()
        style = "text" if listing.own[row] else "dim"
        return Cell(
            text, style, marked=marked, spans=spans, heat=heat.item(row), badge=hints.get(row, "")
        )

    def tip(row: int) -> str:
        return _instruction_tip(listing, row, metric, shift)

    return TableColumn("Instruction", cell, text_widths(code)[0], stretches=True, tooltip=tip)


def location_column(
    listing: AssemblyListing, heat: Floats, fits: int = _LONGEST_LOCATION
) -> TableColumn:
    chains = listing.code.chains

    def cell(row: int) -> Cell:
        return Cell(printable(chain_text(chains[row], fits)), style="dim", heat=heat.item(row))

    def tip(row: int) -> str:
        frames = [frame_text(frame) for frame in chains[row]]
        return tooltip(frames[0], *(f"inlined in {text}" for text in frames[1:])) if frames else ""

    chars = min(max(text_widths(listing.code)[1], 4), fits)
    return TableColumn(
        "Line", cell, chars, tooltip=tip, description="What is inlined here, and its line"
    )


def _spans(
    listing: AssemblyListing,
    row: int,
    text: str,
    name_at: int,
    registers: list[tuple[int, int, str]],
) -> list[TextSpan]:
    instruction, callee = listing.code.instructions[row], listing.code.callees.get(row)
    length = len(instruction.mnemonic)
    spans = [(start, end, "register") for start, end, _ in registers if start >= length]
    spans += [(*m.span(), m.lastgroup or "text") for m in _OPERAND.finditer(text, length, name_at)]
    if instruction.flow is not Flow.NEXT:
        spans.append((0, length, "keyword"))
    if callee is not None:
        spans.append((name_at, len(text), "link" if callee.func or callee.symbol else "function"))
    elif name_at < len(text):
        spans.append((name_at, len(text), "string"))
    return sorted(spans)


def _instruction_tip(listing: AssemblyListing, row: int, metric: Metric, shift: int) -> str:
    code, lines = listing.code, []
    if callee := code.callees.get(row):
        how = "Sampled calling" if callee.sampled else "Goes to"
        advice = " Press Enter to follow." if callee.func or callee.symbol else ""
        lines.append(f"{how} {callee.name}.{advice}")
    if data := code.data.get(row):
        lines.append(f"Refers to {data.text}")
    if cause := listing.skid.get(row):
        lines.append(
            f"These samples probably belong to the instruction above, {cause}: a sample lands just "
            "after a slow instruction. Counts are shown as recorded."
        )
    for loop, total in sorted(listing.loop_totals.items()):
        if row == code.loops[loop].latch:
            share = format_percent(total, listing.symbol_total)
            start = code.instructions[code.loops[loop].header].address + shift
            weight = amount_text(total, metric)
            lines.append(f"The loop from {start:x} has {weight}: {share} of this machine function.")
    return tooltip(code.instructions[row].text, *lines) if lines else ""
