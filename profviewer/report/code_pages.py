"""The answers of `source` and `asm` as text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from profviewer.analysis.view import View
from profviewer.model.metric import Metric
from profviewer.report.code import shown_rows
from profviewer.report.page import TextPage
from profviewer.text import format_weight
from profviewer.workspace.code.listings import AssemblyListing, SourceListing
from profviewer.workspace.code.wording import chain_text, instruction_text, row_hints


def write_source(
    page: TextPage, view: View, name: str, listing: SourceListing, limit: int | None
) -> None:
    own = listing.own.nonzero()[0].tolist()
    rows = shown_rows(listing, own, limit)
    page.paragraph(f"{name}  {listing.file}")
    header = (f"Total ({view.metric.label})", f"Self ({view.metric.label})", "Line", "Source")
    page.listing([header, *_source_rows(listing, rows, view.unit)], ">>><")
    page.omitted(len(own) - len(rows))


def write_assembly(
    page: TextPage, view: View, listings: Sequence[AssemblyListing], limit: int | None
) -> None:
    for place, listing in enumerate(listings):
        compilation, weight = listing.compilation, format_weight(listing.symbol_total, view.unit)
        count = f"[{place + 1}/{len(listings)}] " if len(listings) > 1 else ""
        page.heading(
            f"{count}{compilation.name}  {compilation.lib.name}  {weight} {view.metric.label}"
        )
        if listing.code.note:
            page.paragraph(listing.code.note)
        _write_instructions(page, listing, view.metric, limit)


def _write_instructions(
    page: TextPage, listing: AssemblyListing, metric: Metric, limit: int | None
) -> None:
    code, hints = listing.code, row_hints(listing)
    rows = shown_rows(listing, range(len(listing)), limit)
    table = (
        (
            _weight_cell(listing.total[row], metric.unit),
            _weight_cell(listing.self[row], metric.unit),
            f"{code.instructions[row].address:#x}",
            instruction_text(code, row)[0],
            chain_text(code.chains[row]),
            hints.get(row, ""),
        )
        for row in rows
    )
    header = (
        f"Total ({metric.label})",
        f"Self ({metric.label})",
        "Address",
        "Instruction",
        "Line",
        "",
    )
    page.listing([header, *table], ">>><<<")
    page.omitted(len(listing) - len(rows))


def _weight_cell(value: float, unit: str) -> str:
    """Most rows of a listing have no weight, and blanks let the others stand out."""
    return format_weight(value, unit) if value else ""


def _source_rows(
    listing: SourceListing, rows: Sequence[int], unit: str
) -> Iterator[tuple[str, ...]]:
    for row, previous in zip(rows, [None, *rows], strict=False):
        if previous is not None and row > previous + 1:
            yield "", "", "⋮", ""
        weights = (_weight_cell(column[row], unit) for column in (listing.total, listing.self))
        yield *weights, str(listing.numbers[row]), (listing.lines[row] or "").expandtabs(4)
