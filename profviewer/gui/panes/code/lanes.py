"""Which lane each branch arrow runs in. Short ones run nearest the code. Imports no Qt."""

from __future__ import annotations

import numpy as np

from profviewer.model.table import NONE, Ints, is_among
from profviewer.workspace.code.listings import Disassembly

_LANES = 7
_BRANCH_LANES = 3  # the others are kept for loops, which matter most
_LONGEST_BRANCH = 40  # rows; a longer line would only be clutter


class ArrowLanes:
    """Make it on a worker. A branch that finds no free lane is drawn as stubs, until selected."""

    def __init__(self, code: Disassembly, table_rows: Ints | None = None) -> None:
        """`table_rows` has the table's row of each instruction, if the code is aligned."""
        jumps = np.array(code.jumps, np.intp)
        at = np.arange(len(jumps)) if table_rows is None else table_rows
        self.source, self.target = at[jumps != NONE], at[jumps[jumps != NONE]]
        lows, highs = np.minimum(self.source, self.target), np.maximum(self.source, self.target)
        self.lane = np.full(len(self.source), NONE)
        self.loop_at = {at.item(loop.latch): number for number, loop in enumerate(code.loops)}
        closes_loop = is_among(self.source, np.array(list(self.loop_at), np.intp))
        taken = [bytearray(at.max(initial=0) + 1) for _ in range(_LANES)]
        ends: dict[tuple[int, int], int] = {}
        order = np.lexsort((closes_loop, highs - lows))
        order = order[(closes_loop | (highs - lows <= _LONGEST_BRANCH))[order]]
        columns = (each[order].tolist() for each in (lows, highs, self.target, closes_loop))
        for arrow, low, high, target, is_loop in zip(order.tolist(), *columns, strict=True):
            for lane in range(_LANES if is_loop else _BRANCH_LANES):
                # Arrows to one target share a lane, so only the part that is new must be free.
                side = (lane, target if target == low else ~target)
                reach = ends.get(side, target - 1 if target == low else target + 1)
                start, stop = (reach + 1, high + 1) if target == low else (low, reach)
                if taken[lane].find(1, start, stop) < 0:
                    taken[lane][start:stop] = b"\1" * (stop - start)
                    self.lane[arrow], ends[side] = lane, high if target == low else low
                    break
        self.count = int(self.lane.max(initial=NONE)) + 1 + bool((self.lane == NONE).any())
