"""A function's machine code in both builds, aligned instruction by instruction."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Sequence

import numpy as np

from profviewer.diff.code.aligned import Aligned, Side, align_sides, mean_totals
from profviewer.diff.code.blocks import MachineCode, match_blocks
from profviewer.diff.code.keys import instruction_keys
from profviewer.diff.code.runs import Run
from profviewer.frozen import frozen
from profviewer.model.table import NONE, Floats, Ints
from profviewer.runtimes.registry import parse_name
from profviewer.symbols.jit.dump import is_jitdump
from profviewer.workspace.code.assembly import assembly_listing
from profviewer.workspace.code.compilations import compilations
from profviewer.workspace.code.disassembly import frames_of
from profviewer.workspace.code.listings import AssemblyListing, Compilation, Disassembly


@frozen()
class Copy:
    """One machine function, in every run of a side that has that very code."""

    runs: tuple[tuple[Run, Compilation], ...]
    count: int  # those runs, and the ones of the same build that never sampled it
    host: int  # the joined func of the machine function, or NONE

    @property
    def compilation(self) -> Compilation:
        return self.runs[0][1]

    @property
    def weight(self) -> tuple[float, float]:
        own, total = (sum(abs(getattr(c, n)) for _, c in self.runs) for n in ("self", "total"))
        return own / self.count, total / self.count

    @property
    def key(self) -> Hashable:
        jit = parse_name(self.compilation.name)
        return self.host, jit.tier.partition(",")[0] if jit else ".cold" in self.compilation.name


CopyPair = tuple[Copy | None, Copy | None]


def paired_copies(
    base: Sequence[Run], new: Sequence[Run], funcs: Sequence[int], first_host: int = NONE
) -> list[CopyPair]:
    """Pair the function's compilations by host or tier: those in `first_host`, then the hottest."""
    old, now = _copies(base, funcs), _copies(new, funcs)
    waiting: dict[Hashable, list[Copy]] = {}
    for copy in reversed(now):
        waiting.setdefault(copy.key, []).append(copy)
    pairs: list[CopyPair] = [
        (copy, waiting[copy.key].pop() if waiting.get(copy.key) else None) for copy in old
    ]
    gone = [copy for copy, other in pairs if copy and not other]
    added = sorted((c for left in waiting.values() for c in left), key=_coolness)
    pairs = [pair for pair in pairs if pair[1]]
    # What is left may be the function out of line on one side and inlined on the other.
    pairs += zip(gone, added, strict=False)
    pairs += [(copy, _host_copy(new, copy, funcs)) for copy in gone[len(added) :]]
    pairs += [(_host_copy(base, copy, funcs), copy) for copy in added[len(gone) :]]

    def rank(pair: CopyPair) -> tuple[bool, tuple[float, float]]:
        copies = [copy for copy in pair if copy]
        return all(c.host != first_host for c in copies), min(map(_coolness, copies))

    return sorted(pairs, key=rank)


def aligned_assembly(
    pair: CopyPair, funcs: Sequence[int], shift: float, syntax: str = "intel"
) -> Aligned[AssemblyListing]:
    base, new = (_side(copy, funcs, syntax) if copy else None for copy in pair)
    if base and new and bool(base.listing.code.data) != bool(new.listing.code.data):
        # What an older release kept of a build has no names of data to compare.
        base, new = _without_data(base), _without_data(new)
    both = [
        MachineCode(side.listing.code, side.keys, side.listing.total)
        for side in (base, new)
        if side and side.keys
    ]
    return align_sides(base, new, shift, match_blocks(*both) if len(both) == 2 else None)


def _without_data(side: Side[AssemblyListing]) -> Side[AssemblyListing]:
    code = dataclasses.replace(side.listing.code, data={})
    keys = side.keys and instruction_keys(code, jit=code.is_generated)
    return dataclasses.replace(side, keys=keys)


def _coolness(copy: Copy) -> tuple[float, float]:
    own, total = copy.weight
    return -own, -total


def _copies(runs: Sequence[Run], funcs: Sequence[int]) -> list[Copy]:
    found: dict[Hashable, list[tuple[Run, Compilation]]] = {}
    for run in runs:
        for each in compilations(run, run.own_funcs(funcs)):
            found.setdefault((each.lib.key, each.address), []).append((run, each))
    builds = [{lib.key for lib in run.profile.libs} for run in runs]
    copies = [
        Copy(tuple(same), sum(same[0][1].lib.key in keys for keys in builds), _host(*same[0]))
        for same in found.values()
    ]
    return sorted(copies, key=_coolness)


def _host(run: Run, compilation: Compilation) -> int:
    frames, rows = run.profile.frames, frames_of(run, compilation)
    outer = rows[frames.inline_depth[rows] == 0]
    if compilation.symbol == NONE or not len(outer):
        return NONE
    return run.matches.item(frames.func.item(outer[0]))


def _host_copy(runs: Sequence[Run], lone: Copy, funcs: Sequence[int]) -> Copy | None:
    """The other build's code of the host, in which this function was not sampled."""
    if lone.host == NONE or lone.host in funcs:
        return None
    other = next((copy for copy in _copies(runs, [lone.host]) if copy.key == lone.key), None)
    if other is None:
        return None
    weightless = ((run, dataclasses.replace(c, self=0.0, total=0.0)) for run, c in other.runs)
    return dataclasses.replace(other, runs=tuple(weightless))


def _side(copy: Copy, funcs: Sequence[int], syntax: str) -> Side[AssemblyListing]:
    listings = [
        assembly_listing(run.session, run, run.own_funcs(funcs), compilation, syntax)
        for run, compilation in copy.runs
    ]
    # Without the code, or its size, each run lists only as much as it sampled.
    whole = max(listings, key=lambda each: (each.code.problem is None, len(each)))
    whole = dataclasses.replace(whole, code=_with_all_addresses(whole.code, listings))
    starts = whole.code.starts

    def mean(name: str) -> Floats:
        weights = np.zeros(len(starts))
        for each in listings:
            rows = starts.searchsorted(each.code.starts, side="right") - 1
            np.add.at(weights, rows, getattr(each, name) / copy.count)
        return weights

    def totals_by(group: Ints) -> dict[int, float]:
        per_run = [
            run.instruction_weights(frames_of(run, compilation), starts, group).as_dict()
            for run, compilation in copy.runs
        ]
        return mean_totals(per_run, copy.count)

    loops = [{n: (0.0, w) for n, w in each.loop_totals.items()} for each in listings]
    totals = mean("total")
    listing = dataclasses.replace(
        whole,
        self=mean("self"),
        total=totals,
        block_totals=np.add.reduceat(totals, whole.code.blocks[:-1]),
        own=mean("own") > 0,
        symbol_total=sum(each.symbol_total for each in listings) / copy.count,
        loop_totals=mean_totals(loops, copy.count),
    )
    jit = is_jitdump(copy.compilation.lib)
    keys = None if whole.code.problem else instruction_keys(whole.code, jit=jit)
    return Side(listing, copy.count, copy.runs[0][0].quantum / copy.count, keys, totals_by)


def _with_all_addresses(code: Disassembly, listings: Sequence[AssemblyListing]) -> Disassembly:
    if code.problem is None:
        return code
    rows = {
        instruction.address: (instruction, chain)
        for each in listings
        for instruction, chain in zip(each.code.instructions, each.code.chains, strict=True)
    }
    ordered, none = [rows[address] for address in sorted(rows)], [NONE] * len(rows)
    return dataclasses.replace(
        code,
        instructions=[instruction for instruction, _ in ordered],
        chains=[chain for _, chain in ordered],
        starts=np.array(sorted(rows), np.int64),
        jumps=none,
        loop_of=none,
    )
