"""Whose code changed and the likely causes, as JSON and as text."""

from __future__ import annotations

from typing import Any

from profviewer.diff.causes.changes import code_changes
from profviewer.diff.causes.matching import CodeChange
from profviewer.diff.comparison import Comparison
from profviewer.diff.difference import Difference
from profviewer.model.table import Ints

_IS_CHANGED = {
    CodeChange.UNKNOWN: None,
    CodeChange.SAME: False,
    CodeChange.REALIGNED: False,
    CodeChange.CHANGED: True,
}


def code_columns(comparison: Comparison, difference: Difference, funcs: Ints) -> dict[str, Any]:
    """The keys that each function of the JSON gets."""
    changes = code_changes(comparison, difference, funcs)
    return {
        "code_changed": map(_IS_CHANGED.__getitem__, changes.tolist()),
        "realigned": (changes == CodeChange.REALIGNED).tolist(),
    }
