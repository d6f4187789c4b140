"""One selection across source and assembly: a line marks its instructions, and the reverse."""

from __future__ import annotations

from collections.abc import Callable

from profviewer.gui.panes.code.assembly_panel import AssemblyPanel
from profviewer.gui.panes.code.content import CodeContent, is_same
from profviewer.gui.panes.code.source_panel import SourcePanel
from profviewer.model.table import NONE
from profviewer.workspace.code.listings import Chain


class Links:
    """Follows the current row of either panel in the other."""

    def __init__(
        self,
        source: SourcePanel,
        assembly: AssemblyPanel,
        show_files: Callable[[tuple[str, ...]], None],
    ) -> None:
        """`show_files` asks for other source, which comes back through `update`."""
        self._source, self._assembly, self._show_files = source.table, assembly.table, show_files
        self._panels = source, assembly
        self._content: CodeContent | None = None
        self._source.item_chosen.connect(self._line_chosen)
        self._assembly.item_chosen.connect(self._instruction_chosen)

    def update(self, content: CodeContent, earlier: CodeContent | None, row: int = NONE) -> None:
        """Open new code at its hottest, or at an instruction's `row`. New weights move nothing."""
        self._content = content
        if row != NONE:
            self._assembly.choose_row(row, quietly=True)
            self._reveal_line()
        elif earlier is None or not _same_code(earlier, content):
            self.go_to_hottest()
            for panel in self._panels:
                panel.sideways.setValue(0)
        elif (earlier.wanted.files, earlier.source.file) != (
            content.wanted.files,
            content.source.file,
        ):
            self._reveal_line()
        elif len(earlier.source) != len(content.source):
            self.go_to_hottest()

    def go_to_hottest(self) -> None:
        if (content := self._content) is None:
            return
        self._source.choose_row(content.source.hottest_row(), quietly=True, centre=True)
        self._source.mark(())
        rows = self._mark_instructions()
        if content.assembly:
            listing = content.assembly.listing
            heat, hottest = listing.heat(), listing.hottest_row()
            of_line = max(rows, key=heat.item, default=NONE)
            is_near = of_line != NONE and 2 * heat[of_line] > heat[hottest]
            has_line = any(f.file == content.source.file for f in listing.code.chains[hottest])
            # Both open on one place: the hottest line's, unless an instruction far outweighs it.
            row = hottest if of_line == NONE or (has_line and not is_near) else of_line
            self._assembly.choose_row(row, quietly=True, centre=True)
            if row not in rows and (has_line or not content.source.heat().any()):
                self._reveal_line()

    def _line_chosen(self) -> None:
        self._source.mark(())
        rows = self._mark_instructions()
        if rows and self._content and self._content.assembly:
            totals = self._content.assembly.listing.total
            self._assembly.choose_row(max(rows, key=lambda row: abs(totals[row])), quietly=True)
        else:
            self._assembly.clearSelection()

    def _mark_instructions(self) -> list[int]:
        content, row = self._content, self._source.current_row
        rows: list[int] = []
        if content and content.assembly and row != NONE:
            line = content.source.numbers.item(row)
            rows = content.assembly.rows_of_line.rows(content.source.file, line)
        self._assembly.mark(() if self._panels[0].is_shrunk else rows)
        return rows

    def _instruction_chosen(self) -> None:
        files = tuple(frame.file for frame in self._chain() if frame.file and frame.line)
        if files:
            wanted = self._content and self._content.wanted
            is_own = wanted and not wanted.is_unsampled and files[0] == wanted.func.file
            self._show_files(() if is_own else files)
        self._reveal_line()

    def _reveal_line(self) -> None:
        """Select the instruction's innermost line in the shown file, and mark its others."""
        if self._content is None:
            return
        source = self._content.source
        rows = [source.row_of(f.line or 0) for f in self._chain() if f.file == source.file]
        rows = [row for row in rows if row != NONE]
        self._source.mark(rows[1:])
        if rows:
            self._source.choose_row(rows[0], quietly=True)
            self._mark_instructions()
        else:
            self._source.clearSelection()
            self._assembly.mark(())

    def _chain(self) -> Chain:
        assembly, row = self._content and self._content.assembly, self._assembly.chosen_row
        return assembly.listing.code.chains[row] if assembly and row != NONE else ()


def _same_code(earlier: CodeContent, later: CodeContent) -> bool:
    first, second = earlier.assembly, later.assembly
    if earlier.wanted.func != later.wanted.func or first is None or second is None:
        return earlier.wanted.func == later.wanted.func and first is second
    same_rows = len(first.listing) == len(second.listing)
    return same_rows and is_same(first.listing.compilation, second.listing.compilation)
