"""The answers of `source` and `asm` as text."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from profviewer.analysis.view import View
from profviewer.model.metric import Metric
from profviewer.report.code import shown_rows, spots_of
from profviewer.report.page import TextPage
from profviewer.text import format_percent, format_weight
from profviewer.workspace.code.folding import cold_folds, unfolded_rows
from profviewer.workspace.code.hot_spots import HotSpot
from profviewer.workspace.code.listings import AssemblyListing, SourceListing
from profviewer.workspace.code.spot_wording import fold_text, model_text, spot_text
from profviewer.workspace.code.wording import address_shift, chain_text, instruction_text, row_hints


def write_source(
    page: TextPage, view: View, name: str, listing: SourceListing, limit: int | None
) -> None:
    own = listing.own.nonzero()[0].tolist()
    rows = shown_rows(listing, own, limit)
    page.paragraph(f"{name}  {listing.file}")
    header = (f"Total ({view.metric.label})", f"Self ({view.metric.label})", "Line", "Source")
    page.listing([header, *_source_rows(listing, rows, view.unit)], ">>><")
    page.omitted(len(own) - len(rows))


class ListingStyle(NamedTuple):
    """How to print assembly."""

    addresses: str = "library"  # one of ADDRESS_STYLES
    percent: bool = False  # weights as shares of the machine function
    brief: bool = False  # long stretches of no interest are folded


def write_assembly(
    page: TextPage,
    view: View,
    listings: Sequence[AssemblyListing],
    limit: int | None,
    style: ListingStyle,
) -> None:
    for place, (listing, spots) in enumerate(zip(listings, spots_of(view, listings), strict=True)):
        compilation, weight = listing.compilation, format_weight(listing.symbol_total, view.unit)
        count = f"[{place + 1}/{len(listings)}] " if len(listings) > 1 else ""
        page.heading(
            f"{count}{compilation.name}  {compilation.lib.name}  {weight} {view.metric.label}"
        )
        if listing.code.note:
            page.paragraph(listing.code.note)
        _write_instructions(page, listing, view.metric, limit, style)
        if spots:
            page.table(_spot_rows(listing, spots, style), "<>><<")


def _write_instructions(
    page: TextPage, listing: AssemblyListing, metric: Metric, limit: int | None, style: ListingStyle
) -> None:
    code, hints = listing.code, row_hints(listing)
    shift, place = address_shift(code, style.addresses), functools.cache(chain_text)
    folds = cold_folds(listing) if style.brief else []
    unfolded, fold_at = unfolded_rows(len(listing), folds).tolist(), {f.start: f for f in folds}
    rows = list(shown_rows(listing, unfolded, limit))

    @functools.cache
    def weight(value: float) -> str:
        if style.percent and value:
            return format_percent(value, listing.symbol_total)
        return _weight_cell(value, metric.unit)

    columns = (
        map(weight, listing.total[rows].tolist()),
        map(weight, listing.self[rows].tolist()),
        [hex(code.instructions[row].address + shift) for row in rows],
        [instruction_text(code, row, shift)[0] for row in rows],
        [place(code.chains[row]) for row in rows],
        [hints.get(row, "") for row in rows],
    )
    cells = [
        ("", "", "⋮", fold_text(listing, fold_at[row]), "", "") if row in fold_at else own
        for row, own in zip(rows, zip(*columns, strict=True), strict=True)
    ]
    label = "%" if style.percent else metric.label
    header = (f"Total ({label})", f"Self ({label})", "Address", "Instruction", "Line", "")
    page.listing([header, *cells], ">>><<<")
    page.omitted(len(unfolded) - len(rows))


def _spot_rows(
    listing: AssemblyListing, spots: Sequence[HotSpot], style: ListingStyle
) -> Iterator[tuple[str, ...]]:
    code, shift = listing.code, address_shift(listing.code, style.addresses)
    yield "Hot spot", "Share", "Address", "Line", "What it is"
    for spot in spots:
        yield (
            "loop" if spot.is_loop else "block",
            format_percent(spot.total, listing.symbol_total),
            f"{code.starts.item(spot.start) + shift:#x}",
            chain_text(code.chains[spot.hottest], 30),
            spot_text(spot),
        )
        if model := model_text(spot):
            yield "", "", "", "", model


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
