"""Copying rows a slice at a time, so that a long table never stalls the window."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from PySide6.QtWidgets import QApplication

from profviewer.gui.runtime.jobs import Job
from profviewer.gui.widgets.table.columns import TableColumn
from profviewer.text import spreadsheet_text

_ROWS_PER_PIECE = 400


def aligned_text(columns: Sequence[TableColumn], items: Sequence[int]) -> str:
    """Return these items' rows under their headers, as columns of plain text."""
    return "".join(_aligned_pieces(columns, items))


def _aligned_pieces(columns: Sequence[TableColumn], items: Sequence[int]) -> Iterator[str]:
    """Yield `aligned_text` in quick steps. They are empty until the widths are known."""
    columns = [column for column in columns if column.title]
    table = [[column.title] for column in columns]
    for start in range(0, len(items), _ROWS_PER_PIECE):
        for texts, column in zip(table, columns, strict=True):
            cells = (column.cell(item).plain for item in items[start : start + _ROWS_PER_PIECE])
            texts += cells if column.right else map(_guarded, cells)
        yield ""
    layout = "  ".join(
        f"{{:{'>' if column.right else '<'}{max(map(len, texts))}}}"
        for texts, column in zip(table, columns, strict=True)
    )
    lines = (layout.format(*texts).rstrip() + "\n" for texts in zip(*table, strict=True))
    while piece := "".join(itertools.islice(lines, _ROWS_PER_PIECE)):
        yield piece


def _guarded(text: str) -> str:
    """A lone sign, as beside a changed line, is no formula."""
    return text if len(text.strip()) == 1 else spreadsheet_text(text)


def copy_rows(job: Job, columns: Sequence[TableColumn], items: Sequence[int]) -> None:
    """Put `aligned_text` on the clipboard. It replaces any copy that the job has under way."""
    pieces: list[str] = []
    if len(items) <= _ROWS_PER_PIECE:
        job.cancel()
        QApplication.clipboard().setText(aligned_text(columns, items))
    else:
        steps = map(pieces.append, _aligned_pieces(columns, items))
        job.step_through(steps, lambda: QApplication.clipboard().setText("".join(pieces)))
