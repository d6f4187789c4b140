"""The register that the user picked in an assembly, and where its value came from."""

from __future__ import annotations

from PySide6.QtCore import QObject, Signal

from profviewer.gui.panes.code.table import CodeTable
from profviewer.gui.runtime.jobs import Job
from profviewer.model.table import NONE
from profviewer.symbols.disassembly.origins import ValueOrigins, find_origins
from profviewer.symbols.disassembly.registers import registers_in
from profviewer.workspace.code.listings import Disassembly
from profviewer.workspace.code.spot_wording import origins_text
from profviewer.workspace.code.wording import instruction_text


class RegisterTracer(QObject):
    """Holds the highlighted register, and a hint for each row that may have set it."""

    changed = Signal()

    def __init__(self, table: CodeTable) -> None:
        super().__init__(table)
        self.register: str | None = None
        self.hints: dict[int, str] = {}
        self._table, self._job = table, Job(self)
        self._code: Disassembly | None = None
        self._row, self._shift = NONE, 0
        self._origins: ValueOrigins | None = None
        self.changed.connect(table.viewport().update)

    def use(self, code: Disassembly, shift: int) -> None:
        if code is not self._code:
            self._trace(NONE, None)
        self._code, self._shift = code, shift

    def trace_at(self, row: int, character: int) -> None:
        """Trace the register at a place in an instruction's text; none if there is none."""
        hits = (whole for start, end, whole in self._registers(row) if start <= character < end)
        self._trace(row, next(hits, None))

    def step(self) -> None:
        """Trace the selected instruction's registers in turn, and then none."""
        row = self._table.chosen_row
        turns = [*dict.fromkeys(whole for *_, whole in self._registers(row)), None]
        place = turns.index(self.register) + 1 if row == self._row and self.register in turns else 0
        self._trace(row, turns[place % len(turns)])

    def text_for(self, row: int) -> str:
        if row != self._row or not (self._code and self.register and self._origins):
            return ""
        return origins_text(self._code, row, self.register, self._origins, self._shift)

    def next_origin(self) -> int:
        """Return the nearest origin, or the one after the selected."""
        rows, current = list(self.hints), self._table.chosen_row
        return rows[(rows.index(current) + 1) % len(rows) if current in rows else 0]

    def _registers(self, row: int) -> list[tuple[int, int, str]]:
        if self._code is None or row == NONE:
            return []
        text, name_at = instruction_text(self._code, row, self._shift)
        return list(registers_in(text[:name_at], self._code.arch))

    def _trace(self, row: int, register: str | None) -> None:
        self._row, self.register = row, register
        self._job.cancel()
        self._show(None)
        if (code := self._code) and register and register != "rip":
            self._job.start(
                lambda _: find_origins(code.instructions, code.arch, row, register), self._show
            )

    def _show(self, origins: ValueOrigins | None) -> None:
        self._origins = origins
        self.hints.clear()
        self.hints.update(dict.fromkeys(origins.rows if origins else (), f"sets {self.register}"))
        self.changed.emit()
