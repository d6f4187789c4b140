"""Colouring source as it scrolls into sight."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QObject

from profviewer.gui.panes.code.highlight import Highlighter
from profviewer.gui.panes.code.table import CodeTable
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.runtime.pacing import after_painting
from profviewer.model.table import Ints


class ScrollLexer(QObject):
    """Lexes the lines that a table shows on a worker, then repaints them."""

    def __init__(self, table: CodeTable) -> None:
        super().__init__(table)
        self._table, self._job = table, Job(self)
        self._texts: Sequence[tuple[Highlighter, Ints]] = ()
        table.verticalScrollBar().valueChanged.connect(self._lex_visible_rows)
        table.verticalScrollBar().rangeChanged.connect(self._lex_visible_rows)

    def set_texts(self, texts: Sequence[tuple[Highlighter, Ints]]) -> None:
        """Take each file with the line that each of the table's rows shows, or NONE for a gap."""
        self._texts = texts
        self._lex_visible_rows()

    def _lex_visible_rows(self) -> None:
        if self._job.busy:
            return
        visible, wanted = self._table.visible_rows(), []
        for text, lines in self._texts:
            if len(lines) != self._table.folds.count:
                return  # the table has new rows, whose texts are about to be set
            seen = lines[self._table.folds.shown[visible.start : visible.stop]]
            if len(seen := seen[seen >= 0]):
                runs = np.split(seen, np.flatnonzero(np.diff(seen) > 1) + 1)
                wanted += [(text, range(run.item(0), run.item(-1) + 1)) for run in runs]

        def work(_: object) -> None:
            for text, rows in wanted:
                text.prepare(rows)

        def done(_: None) -> None:
            self._table.viewport().update()
            self._lex_visible_rows()

        if not all(text.is_ready(rows) for text, rows in wanted):
            after_painting(self._job, work, done)
