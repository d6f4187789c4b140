"""The column that says whether a function's code changed."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from profviewer.diff.causes.changes import CodeChanges
from profviewer.diff.causes.matching import CodeChange
from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.table.columns import EMPTY, Cell, TableColumn
from profviewer.model.table import Floats, Ints
from profviewer.report.causes import CODE_LABELS

_MEANINGS = (
    "changed: other instructions or constants, or for a script other source text",
    "realigned: the same instructions, elsewhere within their 64-byte lines",
    "?: the code of one build is missing",
)


def code_cell(change: int) -> Cell:
    if change < 0:
        return EMPTY
    return Cell(CODE_LABELS[CodeChange(change)], "text" if change == CodeChange.CHANGED else "dim")


def code_column(changes: CodeChanges, funcs_of: Callable[[], Ints]) -> TableColumn:
    """`funcs_of` gives each node's func. A cell is empty until its code has been compared."""
    known = changes.known

    def values(nodes: Ints) -> Floats:
        return known[np.minimum(funcs_of()[nodes], len(known) - 1)].astype(np.float64)

    return TableColumn(
        "Code",
        lambda node: EMPTY if node < 0 else code_cell(int(values(np.array([node]))[0])),
        "realigned",
        description=tooltip("Whether the function's code changed", *_MEANINGS),
        key="code",
        descending=True,
        sort_values=values,
    )
