"""Where the value in a register came from: the instructions whose result can reach a row."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from profviewer.symbols.disassembly.decode import effects
from profviewer.symbols.disassembly.instruction import Flow, Instruction
from profviewer.symbols.disassembly.loops import successors_of

_RESULTS = frozenset(("rax", "rdx", "xmm0", "xmm1", "x0", "x1", "v0", "r0", "r1", "d0", "s0"))
"""The registers that calls return values in. Code reads others after a call only if they last."""


class ValueOrigins(NamedTuple):
    """What may have set a register last."""

    rows: list[int]  # nearest first
    from_caller: bool = False  # on some path nothing in this function sets it


def find_origins(
    instructions: Sequence[Instruction], arch: str, row: int, register: str
) -> ValueOrigins:
    """Follow every path backwards. A register that the row only writes comes from the row."""
    does = effects(instructions[row], arch)
    if register in does.writes - does.reads:
        return ValueOrigins([row])
    successors = successors_of(instructions)
    before: list[list[int]] = [[] for _ in successors]
    for source, targets in enumerate(successors):
        for target in targets:
            before[target].append(source)

    def sets_it(at: int) -> bool:
        if at == len(instructions):  # the row that stands for jump tables
            return False
        if instructions[at].flow is Flow.CALL:
            return register in _RESULTS
        return register in effects(instructions[at], arch).writes

    found: list[int] = []
    passed, seen = [row], set()
    for at in passed:
        for source in before[at]:
            if source not in seen:
                seen.add(source)
                (found if sets_it(source) else passed).append(source)
    return ValueOrigins(found, 0 in passed)
