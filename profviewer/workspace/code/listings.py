"""What the code panes and commands show. Weights are arrays with one item for each row."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, NamedTuple

import numpy as np

from profviewer.analysis.cache import lazy
from profviewer.analysis.query import FuncKey
from profviewer.frozen import frozen
from profviewer.model.profile import Lib
from profviewer.model.table import NONE, Bools, Floats, Ints
from profviewer.symbols.base import SourceFrame, Symbol
from profviewer.symbols.disassembly.blocks import block_edges
from profviewer.symbols.disassembly.instruction import Instruction
from profviewer.symbols.disassembly.loops import Loop
from profviewer.symbols.disassembly.references import DataName
from profviewer.symbols.sources.found import SourceText

Chain = tuple[SourceFrame, ...]
"""Innermost first."""


@frozen()
class Problem:
    """Why there is no text or machine code to show."""

    title: str
    detail: str = ""
    searched: tuple[str, ...] = ()
    can_locate: bool = False

    def __str__(self) -> str:
        return f"{self.title}. {self.detail}".strip()


@frozen()
class Compilation:
    """A machine function that holds a function: its own, a host it is inlined into, or a tier."""

    lib: Lib
    symbol: int  # a native symbol; NONE if there is none, or it was never sampled
    name: str
    address: int | None  # None stands for all the lib's addresses that have no symbol
    size: int | None
    label: str  # the tier or the host
    self: float = 0.0  # of the function and what is inlined into it
    total: float = 0.0


class Callee(NamedTuple):
    """What a call instruction calls."""

    name: str
    func: FuncKey | None = None  # if it was ever sampled
    symbol: Symbol | None = None  # if it is in the same lib
    sampled: bool = False  # known only from the stacks, as for an indirect call


@frozen(eq=False)
class Disassembly:
    """With a `problem`, the rows are the sampled addresses, as instructions without text."""

    arch: str
    instructions: Sequence[Instruction]
    starts: Ints
    chains: Sequence[Chain]
    jumps: Sequence[int] = ()  # the row that each row branches to, or NONE
    callees: Mapping[int, Callee] = field(default_factory=dict)  # by row
    loops: Sequence[Loop] = ()
    loop_of: Sequence[int] = ()  # each row's innermost loop, or NONE
    note: str | None = None  # about the lines
    problem: Problem | None = None
    data: Mapping[int, DataName] = field(default_factory=dict)  # by row, where there is no callee
    base: int = 0  # add it to an address to get the file's own, or the one that JIT code ran at
    is_generated: bool = False  # by a JIT

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the instructions as columns, which is several times as fast."""
        return vars(self) | {"instructions": list(zip(*self.instructions, strict=True))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        rows = zip(*state["instructions"], strict=True)
        vars(self).update(state, instructions=[tuple.__new__(Instruction, row) for row in rows])

    @lazy
    def blocks(self) -> Ints:
        """Each basic block's first row, and then the number of rows."""
        return block_edges(self.instructions, self.jumps)


@frozen(eq=False)
class Listing:
    """The rows of a source file or a machine function, with their weights."""

    self: Floats
    total: Floats
    own: Bools  # the rows of the function that was asked for

    def __len__(self) -> int:
        return len(self.own)

    def heat(self) -> Floats:
        """Weigh the function's rows: by self if the time is spent here, else by total."""
        selfs, totals = np.abs(self.self) * self.own, np.abs(self.total) * self.own
        return selfs if 2 * selfs.sum() >= totals.max(initial=0) else totals

    def hottest_row(self) -> int:
        """Return where to open the listing; the function's first row if nothing has weight."""
        heat = self.heat()
        return NONE if not len(heat) else int(heat.argmax() if heat.any() else self.own.argmax())


@frozen(eq=False)
class AssemblyListing(Listing):
    """One compilation's instructions, with their weights."""

    compilation: Compilation
    code: Disassembly
    symbol_total: float
    loop_totals: Mapping[int, float]  # of the loops that have weight, callees included
    skid: Mapping[int, str]  # row -> what the slow instruction above it is
    block_totals: Floats  # of each basic block, callees included


@frozen(eq=False)
class SourceListing(Listing):
    """A file's lines. Those of the function have its own weight, even if others share them.

    With a `problem`, the rows are the lines that have weight.
    """

    file: str  # as recorded; empty if the function has none
    found: SourceText
    numbers: Ints  # ascending
    lines: Sequence[str | None]
    sources: tuple[int, ...] = ()  # the rows of the profile's sources that stand for the file
    of_file: tuple[Floats, Floats] | None = None  # self and total, over every function
    warning: str | None = None  # the text may not be what the numbers refer to
    note: str | None = None
    problem: Problem | None = None
    generated: str | None = None  # the script that a source map made of the function
    stand_in_row: int = NONE  # the declaration, if it has the weight of frames without a line

    @property
    def shares_lines(self) -> bool:
        """Whether other functions, such as a template's other instances, weigh on its lines."""
        return self.of_file is not None and not np.allclose(self.of_file[1], self.total, atol=0)

    def whole_file(self) -> SourceListing:
        """Return the listing in which every line has the weight of all the functions on it."""
        selfs, totals = self.of_file or (self.self, self.total)
        return dataclasses.replace(self, self=selfs, total=totals)

    def heat(self) -> Floats:
        # A line's total holds what is inlined into it, which an instruction's self does.
        return np.abs(self.total) * self.own

    def hottest_row(self) -> int:
        heat = self.heat()
        if self.stand_in_row != NONE:
            heat[self.stand_in_row] = 0
        if not self.total.any() and self.own.any():  # all of its weight is in other files
            return int(self.own.argmax())
        return int(heat.argmax()) if heat.any() else super().hottest_row()

    def row_of(self, line: int) -> int:
        row = int(self.numbers.searchsorted(line))
        return row if row < len(self) and self.numbers[row] == line else NONE
