"""The loops and blocks of a machine function that hold its weight, and what each is."""

from __future__ import annotations

import graphlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from profviewer.frozen import frozen
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Floats, Ints
from profviewer.symbols.disassembly.decode import operations
from profviewer.symbols.disassembly.instruction import Effects, Flow
from profviewer.symbols.disassembly.mca import LoopModel, mca_program, model_loop
from profviewer.symbols.disassembly.processors import llvm_names, own_processor_id
from profviewer.symbols.disassembly.traits import Traits, traits_of
from profviewer.workspace.code.listings import AssemblyListing, Disassembly

_LEAST_SHARE = 0.01  # of the machine function
_MOST_LOOPS, _MOST_BLOCKS, _MOST_MODELS = 12, 20, 4
_TIGHT_ROWS = 200  # a longer loop is no one place, so its blocks are listed too
_WRAPPER_SHARE = 0.95  # a long loop with this much of its weight in one inner loop adds nothing
_RARE = 0.1  # of a loop's mean weight a row; a cooler block is taken to be off its usual path


@frozen(eq=False)
class HotSpot:
    """A loop or a basic block with much of the weight."""

    is_loop: bool
    rows: Ints  # ascending; a loop's include its inner loops' and need not be adjacent
    start: int  # the row that it is entered at
    hottest: int
    self: float
    total: float
    traits: Traits
    inner_loops: int = 0
    model: LoopModel | None = None
    model_note: str = ""  # how far the model is from the recording, or why there is none


def hot_spots(listing: AssemblyListing) -> list[HotSpot]:
    """Return the loops, then the blocks that lie in no short one of them; each hottest first."""
    code, totals = listing.code, np.abs(listing.total)
    least = _LEAST_SHARE * abs(listing.symbol_total)
    if code.problem or not least:
        return []

    known: dict[int, Effects] = {}  # by row, since nested loops share most of theirs

    def spot(is_loop: bool, rows: Ints, start: int, total: float, inner: int = 0) -> HotSpot:
        listed, pick = rows.tolist(), code.instructions.__getitem__
        new = [row for row in listed if row not in known]
        known.update(zip(new, operations(list(map(pick, new)), code.arch), strict=True))
        traits = traits_of(list(map(pick, listed)), code.arch, [known[row] for row in listed])
        hottest, own = rows.item(totals[rows].argmax()), float(listing.self[rows].sum())
        return HotSpot(is_loop, rows, start, hottest, own, total, traits, inner)

    spots, is_listed = [], np.zeros(len(listing), np.bool_)
    for loop, nest, rows in _hot_loops(listing, least):
        total = listing.loop_totals[loop]
        spots.append(spot(True, rows, code.loops[loop].header, total, len(nest) - 1))
        is_listed[rows] |= len(rows) <= _TIGHT_ROWS
    edges, weights = code.blocks, listing.block_totals
    starts = edges[:-1]
    hot = np.flatnonzero((np.abs(weights) >= least) & ~is_listed[starts])
    for block in hot[np.argsort(-np.abs(weights[hot]), kind="stable")][:_MOST_BLOCKS].tolist():
        rows = np.arange(edges[block], edges[block + 1])
        spots.append(spot(False, rows, starts.item(block), weights.item(block)))
    return spots


def _hot_loops(listing: AssemblyListing, least: float) -> list[tuple[int, list[int], Ints]]:
    """Return each loop with those nested in it, itself included, and its rows."""
    loops, loop_of = listing.code.loops, np.array(listing.code.loop_of)
    totals = {loop: abs(total) for loop, total in listing.loop_totals.items()}
    children: dict[int, list[int]] = {}
    for number, loop in enumerate(loops):
        children.setdefault(loop.parent, []).append(number)
    found = []
    for number in (loop for loop, total in totals.items() if total >= least):
        nest = [number]
        for each in nest:
            nest += children.get(each, ())
        rows = np.flatnonzero(np.isin(loop_of, nest))
        inner = max((totals.get(each, 0) for each in children.get(number, ())), default=0)
        if len(rows) <= _TIGHT_ROWS or inner < _WRAPPER_SHARE * totals[number]:
            found.append((totals[number] - inner, number, nest, rows))
    # By what each adds to its hottest inner loop, so that the one to read comes first.
    return [each[1:] for each in sorted(found, key=lambda each: -each[0])[:_MOST_LOOPS]]


def with_models(
    spots: Sequence[HotSpot], listing: AssemblyListing, profile: Profile
) -> list[HotSpot]:
    """Add `llvm-mca`'s view of the hottest inner loops. It runs once for each, so it is slow."""
    code, recorded = listing.code, _processor_id(profile)
    cpus, found, left = llvm_names(recorded or own_processor_id(), code.arch), [], _MOST_MODELS
    for spot in spots:
        is_tight = spot.is_loop and not spot.inner_loops and len(spot.rows) <= 2 * _TIGHT_ROWS
        path = _usual_path(code, spot, np.abs(listing.total)) if is_tight and left else []
        body = [code.instructions[row] for row in path if not code.instructions[row].is_padding]
        # What a call costs is beyond the model.
        if body and all(each.flow is not Flow.CALL for each in body):
            left -= 1
            if model := model_loop(body, code.arch, cpus):
                whose = cpus[0] if recorded else f"this machine's {cpus[0]}"
                notes = (
                    f"for {whose}" * (model.cpu != whose),
                    f"{len(body)} of the instructions" * (len(body) < spot.traits.instructions),
                )
                spot = replace(spot, model=model, model_note=", ".join(filter(None, notes)))
            elif cpus and mca_program():
                spot = replace(spot, model_note=f"this llvm-mca cannot model it for {cpus[0]}")
        found.append(spot)
    return found


def _usual_path(code: Disassembly, loop: HotSpot, weights: Floats) -> list[int]:
    """Return the rows of the turn that passes the most weight; none if the loop is irregular."""
    inside, rare = set(loop.rows.tolist()), _RARE * weights[loop.rows].mean()
    before: dict[int, list[int]] = {row: [] for row in loop.rows.tolist()}
    for row in before:
        goes_on = code.instructions[row].flow not in (Flow.JUMP, Flow.STOP)
        for after in inside & {code.jumps[row], row + 1 if goes_on else NONE}:
            before[after].append(row)
    latches, before[loop.start] = before[loop.start], []
    best: dict[int, tuple[float, list[int]]] = {}
    try:
        order = list(graphlib.TopologicalSorter(before).static_order())
    except graphlib.CycleError:
        return []
    for row in order:
        ways = [(0.0, [])] if row == loop.start else [best[r] for r in before[row] if r in best]
        if ways:
            score, path = max(ways)
            best[row] = score + weights.item(row) - rare, [*path, row]
    return max((best[row] for row in latches if row in best), default=(0, []))[1]


def _processor_id(profile: Profile) -> str:
    sections = profile.meta.extra.get("extra")
    for section in sections if isinstance(sections, list) else ():
        entries = section.get("entries") if isinstance(section, dict) else None
        for entry in entries if isinstance(entries, list) else ():
            if isinstance(entry, dict) and entry.get("label") == "Processor id":
                return str(entry.get("value"))
    return ""
