"""A compilation's instructions with their weights."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from profviewer.analysis.tree.labels import Weights
from profviewer.analysis.weighted_stacks import WeightedStacks
from profviewer.model.table import NONE, Bools, Floats, Ints
from profviewer.symbols.disassembly.instruction import Flow
from profviewer.symbols.disassembly.skid import skid_causes
from profviewer.workspace.code.disassembly import disassembly, frames_of
from profviewer.workspace.code.listings import AssemblyListing, Compilation, Disassembly
from profviewer.workspace.session import Session

_MAX_LOOP_DEPTH = 12


def assembly_listing(
    session: Session,
    view: WeightedStacks,
    funcs: Sequence[int],
    compilation: Compilation,
    syntax: str = "intel",
) -> AssemblyListing:
    """Weigh the whole symbol. `funcs` only decides which rows are the function's own."""
    code = disassembly(session, view, compilation, syntax)
    frames = frames_of(view, compilation)
    rows = code.starts.searchsorted(view.profile.frames.address[frames], side="right") - 1
    weigh = functools.partial(view.instruction_weights, frames, code.starts)
    count = len(code.starts)
    selfs, totals = spread(weigh(np.arange(count)), np.arange(count))
    # Under recursion the sum of the rows' totals would count a sample twice.
    whole = float(weigh(np.zeros(count, np.int32)).total.sum())
    loop_totals: dict[int, float] = {}
    for found in map(weigh, _loops_by_depth(code, rows)):
        loop_totals.update(zip(found.label.tolist(), found.total.tolist(), strict=True))
    is_late = view.metric.method == "sampled" and not code.problem  # exact counts have no skid
    skid = skid_causes(code.instructions, selfs.tolist()) if is_late else {}
    # Where filters have removed callees, a call's self weight is theirs.
    skid = {
        row: cause for row, cause in skid.items() if code.instructions[row].flow is not Flow.CALL
    }
    own = _own_rows(view, funcs, code, frames, rows)
    blocks = np.arange(len(code.blocks) - 1)
    _, block_totals = spread(weigh(blocks.repeat(np.diff(code.blocks))), blocks)
    return AssemblyListing(
        selfs, totals, own, compilation, code, whole, loop_totals, skid, block_totals
    )


def spread(weights: Weights, labels: Ints) -> tuple[Floats, Floats]:
    """Return self and total for each of these ascending labels, which include all with weight."""
    selfs, totals = np.zeros(len(labels)), np.zeros(len(labels))
    rows = labels.searchsorted(weights.label)
    selfs[rows], totals[rows] = weights.self, weights.total
    return selfs, totals


def _loops_by_depth(code: Disassembly, sampled: Ints) -> list[Ints]:
    """For each depth of nesting that has samples, return every row's loop at that depth."""
    # Goto-heavy code nests thousands of loops. A row too deep counts for the deepest one weighed.
    depth, weighed = [0] * len(code.loops), [*range(len(code.loops)), NONE]
    for loop in reversed(range(len(code.loops))):
        parent = code.loops[loop].parent
        depth[loop] = 0 if parent == NONE else depth[parent] + 1
        if depth[loop] >= _MAX_LOOP_DEPTH:
            weighed[loop] = weighed[parent]
    depths = np.array([*depth, NONE])
    parents = np.array([*(loop.parent for loop in code.loops), NONE])
    loop_of = np.array(weighed)[np.array(code.loop_of, np.intp)]
    levels: list[Ints] = []
    for level in range(depths[loop_of[sampled[sampled >= 0]]].max(initial=NONE), NONE, -1):
        at_level = depths[loop_of] == level
        levels.append(np.where(at_level, loop_of, NONE))
        loop_of = np.where(at_level, parents[loop_of], loop_of)
    return levels[::-1]


def _own_rows(
    view: WeightedStacks, funcs: Sequence[int], code: Disassembly, frames: Ints, rows: Ints
) -> Bools:
    is_ours = np.isin(view.profile.frames.func[frames], funcs)
    if not code.problem and not view.profile.frames.inline_depth[frames[is_ours]].all():
        return np.ones(len(code.starts), np.bool_)
    names = {view.profile.func_name(func) for func in funcs}
    own = np.array([any(f.function in names for f in chain) for chain in code.chains], np.bool_)
    own[rows[is_ours & (rows >= 0)]] = True
    return own if own.any() else ~own
