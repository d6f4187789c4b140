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
    has_ended = False
    for row, instruction in enumerate(instructions):
        if has_ended and not instruction.is_padding:
            edges.add(row)
            has_ended = False
        if instruction.flow is not Flow.NEXT and instruction.flow is not Flow.CALL:
            has_ended = True
    return np.array(sorted(edges), np.intp)
