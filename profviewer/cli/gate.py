"""The exit status that `--fail-over` and `--fail-undecided` ask for."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.cli.output import note, report_error
from profviewer.diff.causes.changes import code_changes
from profviewer.diff.causes.matching import CodeChange
from profviewer.diff.comparison import Comparison
from profviewer.diff.difference import Difference
from profviewer.diff.gate import Gate
from profviewer.errors import ProfileError
from profviewer.report.summary import why_unjudged
from profviewer.text import short_name

_REGRESSION, _UNDECIDED = 1, 3
_MOST_NAMED = 3


def exit_status(
    comparison: Comparison, differences: Sequence[Difference], percent: float, undecided_fails: bool
) -> int:
    """`differences` are the ways of looking at the comparison. Any of them may fail it."""
    size, open_question = f"over {percent:g}% of the base's total", None
    for difference in differences:
        gate = Gate.of(difference.judgement, percent)
        if cause := why_unjudged(difference, gate):
            raise ProfileError(f"the sides cannot be judged. {cause}")
        is_realigned = code_changes(comparison, difference, gate.slower) == CodeChange.REALIGNED
        gate = gate.excusing(np.compress(is_realigned, gate.slower).tolist())
        if gate.fails:
            report_error(f"slower by {size}: {_names(difference, gate.slower, gate.total_slower)}")
            return _REGRESSION
        if gate.excused:
            names = _names(difference, gate.excused, False)
            note(f"not failed, as only its alignment changed and the total stands still: {names}")
        if gate.is_undecided:
            open_question = _names(difference, gate.undecided, gate.total_undecided)
    if open_question is None:
        return 0
    (report_error if undecided_fails else note)(
        f"a slowdown of {size} cannot be ruled out: {open_question}"
    )
    return _UNDECIDED * undecided_fails


def _names(difference: Difference, funcs: Sequence[int], with_total: bool) -> str:
    names = [short_name(difference.view.profile.func_name(func)) for func in funcs[:_MOST_NAMED]]
    more = f" and {len(funcs) - len(names):,} more" if len(funcs) > len(names) else ""
    return "; ".join(["the total"] * with_total + names) + more
