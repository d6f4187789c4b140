"""A compilation's instructions, with all that does not depend on the query."""

from __future__ import annotations

import functools

import numpy as np

from profviewer.analysis.weighted_stacks import WeightedStacks
from profviewer.errors import ProfileError
from profviewer.model.table import NONE, Ints, distinct_rows, distinct_values
from profviewer.symbols.base import Code, LibStatus, SourceFrame
from profviewer.symbols.disassembly.decode import decode
from profviewer.symbols.disassembly.instruction import Instruction
from profviewer.symbols.disassembly.loops import find_loops, target_rows
from profviewer.symbols.disassembly.references import name_data
from profviewer.symbols.jit.dump import is_jitdump
from profviewer.symbols.providers.perf_map import is_perf_map
from profviewer.workspace.code.advice import why_not_its_code, why_unnamed
from profviewer.workspace.code.callees import name_callees
from profviewer.workspace.code.listings import Chain, Compilation, Disassembly, Problem
from profviewer.workspace.session import Session

_LONGEST_INSTRUCTION = 15
_MAX_BYTES = 4 << 20


def disassembly(
    session: Session, view: WeightedStacks, compilation: Compilation, syntax: str = "intel"
) -> Disassembly:
    status = session.symbolizer.status(compilation.lib)
    key = (
        "disassembly",
        compilation.lib.key,
        compilation.symbol,
        compilation.address,
        syntax,
        status,
    )
    return view.engine.cached(key, lambda: _disassemble(session, view, compilation, syntax, status))


def frames_of(view: WeightedStacks, compilation: Compilation) -> Ints:
    """Return the frames whose addresses lie in a compilation."""
    frames = view.profile.frames
    if compilation.symbol == NONE and compilation.address is not None:
        return np.zeros(0, np.intp)
    in_lib = frames.lib == view.profile.libs.index(compilation.lib)
    return np.flatnonzero(
        in_lib & (frames.native_symbol == compilation.symbol) & (frames.address >= 0)
    )


def _disassemble(
    session: Session, view: WeightedStacks, compilation: Compilation, syntax: str, status: LibStatus
) -> Disassembly:
    frames = frames_of(view, compilation)
    try:
        code, instructions = _instructions(session, view, compilation, frames, syntax)
    except ProfileError as error:
        return _counts_only(view, compilation, frames, Problem("No assembly", f"{error}"))
    if code is None or not instructions:
        return _counts_only(view, compilation, frames, _why_no_code(session, compilation, status))
    starts = np.array([instruction.address for instruction in instructions], np.int64)
    lookups = session.symbolizer.lookup(compilation.lib, starts.tolist())
    chains = [lookup.frames if lookup else () for lookup in lookups]
    note = next((lookup.note for lookup in lookups if lookup and lookup.note), None)
    chains = session.maps.chains(chains) if session.maps else chains
    if not any(chains):
        chains = _recorded_chains(view, frames, starts)
    jumps = target_rows(instructions)
    callees = name_callees(session, view, compilation, instructions, jumps)
    find = functools.partial(session.symbolizer.data, compilation.lib)
    data = name_data(instructions, code.arch, find, code.base)
    return Disassembly(
        code.arch,
        instructions,
        starts,
        chains,
        jumps,
        callees,
        *find_loops(instructions, jumps),
        note,
        data={row: name for row, name in data.items() if row not in callees},
        base=code.base if code.load_address is None else code.load_address - starts.item(0),
        is_generated=code.load_address is not None,
    )


def _instructions(
    session: Session, view: WeightedStacks, compilation: Compilation, frames: Ints, syntax: str
) -> tuple[Code | None, list[Instruction]]:
    lib, start, size = compilation.lib, compilation.address, compilation.size
    if start is None:
        return None, []
    if size is None and (found := session.symbolizer.lookup(lib, [start])[0]):
        size = found.symbol.size if found.symbol.address == start else None
    last = int(view.profile.frames.address[frames].max(initial=start))
    wanted = size or last - start + _LONGEST_INSTRUCTION
    if wanted > _MAX_BYTES:
        raise ProfileError(
            f"{compilation.name} is {wanted:,} bytes long, which is too much to list."
        )
    code = session.symbolizer.code(lib, start, wanted)
    if why := why_not_its_code(compilation.name, code):
        raise ProfileError(why)
    if code is None:
        return None, []
    instructions = decode(code, start, syntax)
    # Without a size, the symbol is known to reach only as far as its last sample.
    return code, instructions if size else [i for i in instructions if i.address <= last]


def _counts_only(
    view: WeightedStacks, compilation: Compilation, frames: Ints, problem: Problem
) -> Disassembly:
    starts = distinct_values(view.profile.frames.address[frames])
    rows = [Instruction(address, 1, "") for address in starts.tolist()]
    chains = _recorded_chains(view, frames, starts)
    none = [NONE] * len(rows)
    return Disassembly(
        compilation.lib.arch, rows, starts, chains, none, loop_of=none, problem=problem
    )


def _recorded_chains(view: WeightedStacks, rows: Ints, starts: Ints) -> list[Chain]:
    """Return the inline chains that the profile itself has, which are of sampled addresses only."""
    profile, frames = view.profile, view.profile.frames
    sources, lines = view.engine.positions
    rows = rows[(sources[rows] >= 0) & ((frames.line[rows] >= 0) | (frames.original[rows] >= 0))]
    at = starts.searchsorted(frames.address[rows], side="right") - 1
    first = distinct_rows(at, frames.inline_depth[rows])[0]
    first = first[np.argsort(-frames.inline_depth[rows[first]], kind="stable")]
    chains: list[Chain] = [()] * len(starts)
    for row, frame in zip(at[first].tolist(), rows[first].tolist(), strict=True):
        if row >= 0:
            name, file = (
                profile.func_name(frames.func.item(frame)),
                profile.source_path(sources.item(frame)),
            )
            chains[row] += (SourceFrame(name, file, lines.item(frame)),)
    return chains


def _why_no_code(session: Session, compilation: Compilation, status: LibStatus) -> Problem:
    name, why = compilation.lib.name, status.why or ""
    if compilation.address is None and status.has_code:
        if not session.options.symbolicate:
            return Problem("Symbols were not looked up", "Symbolication is turned off.")
        return Problem(
            "No symbol covers these addresses", f"They lie between the functions of {name}."
        )
    if unnamed := why_unnamed(session.profile, name):
        return unnamed
    if is_perf_map(compilation.lib):
        return Problem("No assembly", "The runtime wrote a perf map, which has names but no code.")
    if name.endswith(".wasm"):
        return Problem("No assembly", "A module holds no machine code. A jitdump would have it.")
    if status.mismatched:
        title = (
            f"{name} is of another run"
            if is_jitdump(compilation.lib)
            else f"{name} was rebuilt after recording"
        )
    else:
        title = f"No assembly without {name}"
    return Problem(title, why, status.searched, can_locate=True)
