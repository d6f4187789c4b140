"""The answers of `source` and `asm`, keyed as in their JSON. The Python API returns them too."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.analysis.view import View
from profviewer.errors import ProfileError
from profviewer.report.page import Report
from profviewer.report.totals import metric_keys
from profviewer.text import plain_number
from profviewer.workspace.code.assembly import assembly_listing
from profviewer.workspace.code.compilations import compilations
from profviewer.workspace.code.hot_spots import HotSpot, hot_spots, with_models
from profviewer.workspace.code.listings import AssemblyListing, Listing, SourceListing
from profviewer.workspace.code.source import source_listing
from profviewer.workspace.session import Session

_MODELLED = 3


def function_source(session: Session, view: View, funcs: Sequence[int]) -> SourceListing:
    """List the file of the heaviest of these functions, which have one name."""
    totals = view.functions.as_dict() if len(funcs) > 1 else {}
    file_of = view.profile.func_file
    best = max(funcs, key=lambda f: (file_of(f) is not None, abs(totals.get(f, (0, 0))[1])))
    same_file = [best, *(f for f in funcs if f != best and file_of(f) == file_of(best))]
    listing = source_listing(session, view, same_file)
    if not listing.file:
        raise ProfileError(f"'{view.profile.func_name(best)}' has no source. {listing.problem}")
    return listing


def function_assembly(
    session: Session, view: View, funcs: Sequence[int], syntax: str = "intel"
) -> list[AssemblyListing]:
    found = compilations(view, funcs)
    if not found:
        name = view.profile.func_name(funcs[0])
        advice = ". Record with --dump-instr=yes" * (view.profile.meta.product == "callgrind")
        raise ProfileError(
            f"'{name}' has no machine code: the profile has no address for it{advice}"
        )
    return [assembly_listing(session, view, funcs, each, syntax) for each in found]


def describe_source(
    view: View, funcs: Sequence[int], listing: SourceListing, limit: int | None
) -> Report:
    whole = listing.whole_file()
    lines = [
        {
            "line": listing.numbers.item(row),
            "text": listing.lines[row],
            **_weights(whole, row),
            **{f"own_{key}": weight for key, weight in _weights(listing, row).items()},
        }
        for row in shown_rows(whole, range(len(listing)), limit)
    ]
    return {
        **metric_keys(view),
        "function": view.profile.func_name(funcs[0]),
        "file": listing.file,
        "warning": listing.warning or (listing.problem and str(listing.problem)),
        "lines": lines,
    }


def spots_of(view: View, listings: Sequence[AssemblyListing]) -> list[list[HotSpot]]:
    """Return each listing's hot spots, with models in the hottest few listings."""
    return [
        with_models(hot_spots(each), each, view.profile) if at < _MODELLED else hot_spots(each)
        for at, each in enumerate(listings)
    ]


def describe_assembly(
    view: View, funcs: Sequence[int], listings: Sequence[AssemblyListing], limit: int | None
) -> Report:
    symbols = [
        _symbol_report(listing, spots, limit)
        for listing, spots in zip(listings, spots_of(view, listings), strict=True)
    ]
    return {**metric_keys(view), "function": view.profile.func_name(funcs[0]), "symbols": symbols}


def shown_rows(listing: Listing, rows: Sequence[int], limit: int | None) -> Sequence[int]:
    """Cut ascending rows to a limit, around the hottest."""
    if not limit or len(rows) <= limit:
        return rows
    centre = int(np.searchsorted(rows, listing.hottest_row()))
    start = min(max(centre - limit // 2, 0), len(rows) - limit)
    return rows[start : start + limit]


def _symbol_report(listing: AssemblyListing, spots: Sequence[HotSpot], limit: int | None) -> Report:
    compilation, code = listing.compilation, listing.code
    rows = [_row_report(listing, row) for row in shown_rows(listing, range(len(listing)), limit)]
    report = {
        "lib": compilation.lib.name,
        "name": compilation.name,
        "arch": code.arch or None,
        "address": int(code.starts[0]) if compilation.address is None else compilation.address,
    }
    if code.problem is None:
        hot = [_spot_report(listing, spot) for spot in spots]
        return {**report, "base": code.base, "instructions": rows, "hot_spots": hot}
    return {**report, "instructions": [], "warning": str(code.problem), "addresses": rows}


def _spot_report(listing: AssemblyListing, spot: HotSpot) -> Report:
    code, chain = listing.code, listing.code.chains[spot.hottest]
    return {
        "type": "loop" if spot.is_loop else "block",
        "address": code.starts.item(spot.start),
        "self": plain_number(spot.self),
        "total": plain_number(spot.total),
        "file": chain[0].file if chain else None,
        "line": (chain[0].line or None) if chain else None,
        **spot.traits._asdict(),
        "inner_loops": spot.inner_loops,
        "model": spot.model and {**spot.model._asdict(), "note": spot.model_note or None},
    }


def _row_report(listing: AssemblyListing, row: int) -> Report:
    code = listing.code
    instruction, chain, callee = code.instructions[row], code.chains[row], code.callees.get(row)
    target = f" <{callee.name}>" if callee and not callee.sampled else ""
    return {
        "address": instruction.address,
        "text": instruction.text + target or None,
        **_weights(listing, row),
        "file": chain[0].file if chain else None,
        "line": (chain[0].line or None) if chain else None,
        "callee": callee and callee.name,
        "data": code.data[row].text if row in code.data else None,
        "frames": [{"function": f.function, "file": f.file, "line": f.line or None} for f in chain],
    }


def _weights(listing: Listing, row: int) -> Report:
    return {"self": plain_number(listing.self[row]), "total": plain_number(listing.total[row])}
