"""Naming what a symbol's instructions call."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.analysis.weighted_stacks import WeightedStacks
from profviewer.model.table import NONE, Ints, distinct_rows, follow
from profviewer.runtimes.registry import parse_name
from profviewer.symbols.apply.frames import ADDRESS_NAME
from profviewer.symbols.base import Symbol
from profviewer.symbols.disassembly.instruction import Flow, Instruction
from profviewer.symbols.jit.dump import is_jitdump
from profviewer.workspace.code.listings import Callee, Compilation
from profviewer.workspace.session import Session


def name_callees(
    session: Session,
    view: WeightedStacks,
    compilation: Compilation,
    instructions: Sequence[Instruction],
    jumps: Sequence[int],
) -> dict[int, Callee]:
    """Name, by row, the targets of calls and of jumps that leave the symbol."""
    leaving = {
        row: target
        for row, instruction in enumerate(instructions)
        if jumps[row] == NONE and (target := instruction.destination) is not None
    }
    targets = sorted({target for target in leaving.values() if 0 <= target < 2**63})
    lookups = dict(zip(targets, session.symbolizer.lookup(compilation.lib, targets), strict=True))
    funcs = _funcs_by_start(view, compilation)
    callees = _sampled_callees(view, compilation.symbol, instructions)
    for row, target in leaving.items():
        if lookup := lookups.get(target):
            is_direct = instructions[row].target is not None
            # JIT code keeps its own tables of addresses, which are no callees.
            if is_direct or not is_jitdump(compilation.lib):
                entry = target if is_direct else lookup.symbol.address
                callees[row] = _static_callee(view, lookup.symbol, entry, funcs)
    return callees


def _static_callee(
    view: WeightedStacks, symbol: Symbol, target: int, funcs: dict[int, int]
) -> Callee:
    jit = parse_name(symbol.name)
    name = jit.function.name if jit else symbol.name
    if 0 < target - symbol.address < (symbol.size or 0):
        name += f"+{target - symbol.address:#x}"
    # A stub is only the way to a function of another lib.
    behind_stub = view.funcs.named(name[:-4]) if name.endswith(("@plt", "@got")) else []
    func = behind_stub[0] if behind_stub else funcs.get(symbol.address)
    has_code = not name.endswith("@got")
    return Callee(
        name, None if func is None else view.funcs.key(func), symbol if has_code else None
    )


def _funcs_by_start(view: WeightedStacks, compilation: Compilation) -> dict[int, int]:
    """Map the address of each sampled symbol of the lib to its machine function."""
    profile, frames = view.profile, view.profile.frames
    in_lib = (frames.lib == profile.libs.index(compilation.lib)) & (frames.inline_depth == 0)
    rows = np.flatnonzero(in_lib & (frames.native_symbol >= 0))
    symbols, first = np.unique(frames.native_symbol[rows], return_index=True)
    starts = profile.native_symbols.address[symbols]
    return dict(zip(starts.tolist(), frames.func[rows[first]].tolist(), strict=True))


def _sampled_callees(
    view: WeightedStacks, symbol: int, instructions: Sequence[Instruction]
) -> dict[int, Callee]:
    """Read the targets of calls off the stacks: all there is to know of an indirect one."""
    if symbol == NONE:
        return {}
    frames, stacks = view.profile.frames, view.profile.stacks
    in_symbol = (frames.native_symbol == symbol)[stacks.frame]
    children = np.flatnonzero(follow(in_symbol, stacks.parent, False))
    children = children[frames.inline_depth[stacks.frame[children]] == 0]
    address: Ints = frames.address[stacks.frame[stacks.parent[children]]]
    func = frames.func[stacks.frame[children]]
    first, group = distinct_rows(address, func)
    commonest = first[np.argsort(-np.bincount(group), kind="stable")]
    starts = np.array([instruction.address for instruction in instructions])
    rows = starts.searchsorted(address[commonest], side="right") - 1
    seen: dict[int, list[int]] = {}
    for row, at, callee in zip(
        *(a.tolist() for a in (rows, address[commonest], func[commonest])), strict=True
    ):
        # At the call's own address, what lies above it is an interrupt.
        is_call = row >= 0 and instructions[row].flow is Flow.CALL and at > starts[row]
        if is_call and not ADDRESS_NAME.fullmatch(view.profile.func_name(callee)):
            seen.setdefault(row, []).append(callee)
    return {row: _sampled_callee(view, funcs) for row, funcs in seen.items()}


def _sampled_callee(view: WeightedStacks, funcs: list[int]) -> Callee:
    key = view.funcs.key(funcs[0])
    others = f" and {len(funcs) - 1} more" if len(funcs) > 1 else ""
    return Callee(key.name + others, key, sampled=True)
