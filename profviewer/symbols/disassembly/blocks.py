"""The basic blocks of a symbol: stretches that are entered at the top and left at the bottom."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.model.table import NONE, Ints
from profviewer.symbols.disassembly.instruction import Flow, Instruction


def block_edges(instructions: Sequence[Instruction], jumps: Sequence[int]) -> Ints:
    """Return each block's first row, and then the number of rows. `jumps` is `target_rows`.

    A call does not end a block, and padding belongs to the block before it.
    """
    edges = {0, len(instructions), *jumps} - {NONE}
    ends = (Flow.BRANCH, Flow.JUMP, Flow.STOP)
    for row in [row + 1 for row, each in enumerate(instructions) if each.flow in ends]:
        while row < len(instructions) and instructions[row].is_padding:
            row += 1
        edges.add(row)
    return np.array(sorted(edges), np.intp)
