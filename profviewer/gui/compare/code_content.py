"""All that the comparison's code pane shows for one function, computed on a worker."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from profviewer.diff.code.aligned import Aligned, table_rows
from profviewer.diff.code.function import FunctionCode
from profviewer.diff.comparison import Comparison
from profviewer.diff.difference import Difference
from profviewer.frozen import frozen
from profviewer.gui.panes.code.arrows import Arrows
from profviewer.gui.panes.code.highlight import Highlighter
from profviewer.gui.panes.code.lanes import ArrowLanes
from profviewer.gui.panes.code.rows_by_line import RowsByLine
from profviewer.model.table import NONE, follow
from profviewer.report.aligned_words import problem_of
from profviewer.symbols.sources.recorded import file_name
from profviewer.system.progress import Progress
from profviewer.workspace.code.listings import AssemblyListing, SourceListing
from profviewer.workspace.code.wording import text_widths


@frozen()
class AlignedContent:
    """A function's two sources and the two assemblies of one compilation."""

    code: FunctionCode
    name: str
    index: int  # of the compilation
    source: Aligned[SourceListing]
    texts: Sequence[Highlighter | None]
    assembly: Aligned[AssemblyListing]
    rows_of_line: Sequence[RowsByLine]  # of each side's own assembly
    arrows: Sequence[Arrows | None]

    def opening_rows(self) -> tuple[int, int]:
        """Return the rows of the source and of the assembly to open on, which are one place."""
        line, instruction = self.source.focus(), self.assembly.focus()
        if NONE in (line, instruction) or line in (lines := self.lines_of(instruction)):
            return line, instruction
        is_telling = self.source.beyond_noise[line] or self.source.is_edited[line]
        if (is_telling or not lines) and (instructions := self.instructions_of(line)):
            return line, self.assembly.focus(instructions)
        return self.source.focus(lines), instruction

    def tells_more_in_source(self) -> bool:
        """Whether to show the source, where there is room for only one of the two."""
        has_text, has_code = (
            any(side and not problem_of(side.listing) for side in each.sides)
            for each in (self.source, self.assembly)
        )
        if not (has_text and has_code):
            return not has_code
        is_edited = (self.source.is_edited & self.source.own).any()
        return bool(is_edited or not (self.assembly.is_edited | self.assembly.moved).any())

    def instructions_of(self, row: int) -> list[int]:
        """The assembly's rows that either side compiled this row of the source into."""
        found = np.zeros(len(self.assembly), np.bool_)
        for side, source, _ in self._sides():
            if (at := self.source.rows[side].item(row)) != NONE:
                rows = self.rows_of_line[side].rows(source.file, source.numbers.item(at))
                found |= np.isin(self.assembly.rows[side], rows)
        return np.flatnonzero(found).tolist()

    def lines_of(self, row: int) -> list[int]:
        found = np.zeros(len(self.source), np.bool_)
        for side, source, assembly in self._sides():
            if (at := self.assembly.rows[side].item(row)) != NONE:
                lines = [f.line or 0 for f in assembly.code.chains[at] if f.file == source.file]
                found |= follow(np.isin(source.numbers, lines), self.source.rows[side], False)
        return np.flatnonzero(found).tolist()

    def missing_file(self, aligned: Aligned[Any]) -> tuple[int, str, Callable[[Path], None]]:
        """The first side that lacks a file, its name, and a call that takes the file."""
        side, listing = next(
            (at, each.listing)
            for at, each in enumerate(aligned.sides)
            if each and (problem := problem_of(each.listing)) and problem.can_locate
        )
        is_source = isinstance(listing, SourceListing)

        def use(path: Path) -> None:
            for session in (run.session for run in self.code.runs[side]):
                if is_source:
                    session.sources.locate(listing.file, path)
                elif listing.compilation.lib in session.profile.libs:
                    session.symbolizer.locate(listing.compilation.lib, path)

        return side, file_name(listing.file) if is_source else listing.compilation.lib.name, use

    def _sides(self) -> Iterator[tuple[int, SourceListing, AssemblyListing]]:
        for side, both in enumerate(zip(self.source.sides, self.assembly.sides, strict=True)):
            if both[0] and both[1]:
                yield side, both[0].listing, both[1].listing


def load_content(
    comparison: Comparison,
    difference: Difference,
    func: int,
    index: int,
    syntax: str,
    progress: Progress,
) -> AlignedContent:
    code = FunctionCode(comparison, difference, func)
    source, texts = code.source, []
    for side, rows in zip(source.sides, source.rows, strict=True):
        texts.append(text := Highlighter(side.listing.file, side.listing.lines) if side else None)
        if text is not None:
            text.prepare_around(int(rows[: source.focus() + 1].max(initial=0)))
    progress.check()
    index = index if index < len(code.compilations) else 0
    assembly = code.assembly(index, syntax)
    for each in filter(None, assembly.sides):
        text_widths(each.listing.code)
    by_line = [RowsByLine(side.listing.code.chains if side else ()) for side in assembly.sides]
    name = difference.view.profile.func_name(func)
    arrows = [
        Arrows(ArrowLanes(side.listing.code, table_rows(rows))) if side else None
        for side, rows in zip(assembly.sides, assembly.rows, strict=True)
    ]
    return AlignedContent(code, name, index, source, texts, assembly, by_line, arrows)
