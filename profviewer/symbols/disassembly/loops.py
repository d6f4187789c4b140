"""The loops of a symbol, from its flow of control.

A backward jump alone is no loop: compilers move rare paths to the end, and jump back from there.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from profviewer.model.table import NONE
from profviewer.symbols.disassembly.instruction import Flow, Instruction, padding_rows

# Looking a member up in its class takes longer than all else that is done for a row.
_NEXT, _CALL, _JUMP, _ENDS = Flow.NEXT, Flow.CALL, Flow.JUMP, (Flow.JUMP, Flow.STOP)


class Loop(NamedTuple):
    """One loop of a function, given as rows of its instruction listing."""

    header: int  # the row that each turn starts at
    latch: int  # the last row that leads back to it
    parent: int  # the enclosing loop, which comes later in the list; or NONE


def target_rows(instructions: Sequence[Instruction]) -> list[int]:
    """Return the row that each branch or jump leads to; NONE if it is not in this symbol."""
    rows: dict[int | None, int] = {i.address: row for row, i in enumerate(instructions)}
    return [NONE if i.flow is _CALL else rows.get(i.target, NONE) for i in instructions]


def find_loops(
    instructions: Sequence[Instruction], jumps: Sequence[int] | None = None
) -> tuple[list[Loop], list[int]]:
    """Return the loops, inner ones first, and each row's innermost. `jumps` is `target_rows`."""
    by_row, count = successors_of(instructions, jumps), len(instructions)
    # Rows that only lead to the next are searched as one block. The jump tables come last.
    lasts = [row for row, after in enumerate(by_row) if after != [row + 1]]
    targets = itertools.chain.from_iterable(map(by_row.__getitem__, lasts))
    edges = sorted({0, count, *targets, *(row + 1 for row in lasts)})
    block_at = {row: block for block, row in enumerate(edges)}
    successors = [[block_at[row] for row in by_row[edge - 1]] for edge in edges[1:]]
    found, innermost = _loops_of_blocks(successors)
    loops = [
        Loop(edges[header + was_table] - was_table, edges[latch + 1] - 1, parent)
        for header, was_table, latch, parent in found
    ]
    return loops, np.repeat(innermost, np.diff(edges))[:count].tolist()


def _loops_of_blocks(successors: list[list[int]]) -> tuple[list[list[int]], list[int]]:
    """Return each loop's `_ends` and parent, and each block's innermost loop."""
    order, entered, left = _depth_first(successors)
    predecessors: list[list[int]] = [[] for _ in successors]
    for block in order:
        for successor in successors[block]:
            predecessors[successor].append(block)

    found: list[list[int]] = []
    innermost = [NONE] * len(successors)
    merged = list(range(len(successors)))  # a union-find forest, from blocks to loop headers
    for header in reversed(order):
        if header and len(predecessors[header]) == 1:  # only the block that it was entered from
            continue
        below = range(entered[header], left[header])
        latches = [block for block in predecessors[header] if entered[block] in below]
        if not latches:
            continue
        loop = innermost[header] = len(found)
        found.append([*_ends(header, latches, predecessors, len(successors) - 1), NONE])
        pending = latches
        while pending:
            # An inner loop stands for all its blocks, so each block is visited once.
            block = _root(merged, pending.pop())
            if block == header or entered[block] not in below:
                continue
            if innermost[block] == NONE:
                innermost[block] = loop
            else:
                found[innermost[block]][-1] = loop
            merged[block] = header
            pending += predecessors[block]
    return found, innermost


def _ends(
    header: int, latches: list[int], predecessors: list[list[int]], table: int
) -> tuple[int, bool, int]:
    """Return a loop's first block, whether it stands in for the jump tables, and its last block.

    An indirect jump, which ends its block, takes the place of the jump tables.
    """
    if header == table:
        return min(predecessors[table]), True, max(latches)
    return header, False, max(max(predecessors[table]) if b == table else b for b in latches)


def successors_of(
    instructions: Sequence[Instruction], jumps: Sequence[int] | None = None
) -> list[list[int]]:
    """List where each row can go. An extra last row stands for all jump tables."""
    count, jumps = len(instructions), jumps or target_rows(instructions)
    successors = [[row] for row in range(1, count)] + [[] for _ in instructions[-1:]]
    for row in [row for row, this in enumerate(instructions) if this.flow is not _NEXT]:
        this, after = instructions[row], successors[row]
        if this.flow in _ENDS:
            after.clear()
        if jumps[row] != NONE:
            after.insert(0, jumps[row])
        if this.flow is _JUMP and this.target is None:
            after.append(count)
    # Padding runs into the code after it, but nothing runs into the padding.
    padding, reached, start = padding_rows(instructions), {0}, 0
    for row in padding:
        reached.update(*successors[start:row])
        start = row if row in reached else row + 1
    reached.update(*successors[start:])
    return [*successors, sorted(set(range(count)).difference(reached, padding))]


def _depth_first(successors: list[list[int]]) -> tuple[list[int], list[int], list[int]]:
    """Return the blocks in the order entered, and when each was entered and left."""
    entered, left = [NONE] * len(successors), [NONE] * len(successors)
    order, path = [0], [(0, iter(successors[0]))]
    entered[0] = 0
    while path:
        block, rest = path[-1]
        for child in rest:
            if entered[child] == NONE:
                entered[child] = len(order)
                order.append(child)
                path.append((child, iter(successors[child])))
                break
        else:
            left[block] = len(order)
            path.pop()
    return order, entered, left


def _root(parent: list[int], block: int) -> int:
    while parent[block] != block:
        parent[block] = parent[parent[block]]
        block = parent[block]
    return block
