"""The loops of a symbol, from its flow of control.

A backward jump alone is no loop: compilers move rare paths to the end, and jump back from there.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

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
    successors = successors_of(instructions, jumps)
    order, entered, left = _depth_first(successors)
    predecessors: list[list[int]] = [[] for _ in successors]
    for row in order:
        for successor in successors[row]:
            predecessors[successor].append(row)

    found: list[list[int]] = []
    innermost = [NONE] * len(successors)
    merged = list(range(len(successors)))  # a union-find forest, from rows to loop headers
    for header in reversed(order):
        if header and len(predecessors[header]) == 1:  # only the row that it was entered from
            continue
        below = range(entered[header], left[header])
        latches = [row for row in predecessors[header] if entered[row] in below]
        if not latches:
            continue
        loop = innermost[header] = len(found)
        found.append([*_ends(header, latches, predecessors, len(instructions)), NONE])
        pending = latches
        while pending:
            # An inner loop stands for all its rows, so each row is visited once.
            row = _root(merged, pending.pop())
            if row == header or entered[row] not in below:
                continue
            if innermost[row] == NONE:
                innermost[row] = loop
            else:
                found[innermost[row]][2] = loop
            merged[row] = header
            pending += predecessors[row]
    return [Loop(*loop) for loop in found], innermost[: len(instructions)]


def _ends(
    header: int, latches: list[int], predecessors: list[list[int]], table: int
) -> tuple[int, int]:
    """Return a loop's first and last row, with an indirect jump in place of the jump tables."""
    if header == table:
        return min(predecessors[table]), max(latches)
    return header, max(max(predecessors[table]) if row == table else row for row in latches)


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
    """Return the rows in the order entered, and when each was entered and left."""
    entered, left = [NONE] * len(successors), [NONE] * len(successors)
    order, path = [0], [(0, iter(successors[0]))]
    entered[0] = 0
    while path:
        row, rest = path[-1]
        for child in rest:
            if entered[child] == NONE:
                entered[child] = len(order)
                order.append(child)
                path.append((child, iter(successors[child])))
                break
        else:
            left[row] = len(order)
            path.pop()
    return order, entered, left


def _root(parent: list[int], row: int) -> int:
    while parent[row] != row:
        parent[row] = parent[parent[row]]
        row = parent[row]
    return row
