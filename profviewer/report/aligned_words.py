"""What is said of aligned code, the same in the window and on the HTML page."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from profviewer.diff.code.aligned import Aligned, Edit
from profviewer.diff.code.assembly import CopyPair
from profviewer.text import counted, printable
from profviewer.workspace.code.listings import AssemblyListing, Problem, SourceListing

SIDE_NAMES = ("Base", "New")
EDIT_TIPS = {
    Edit.RESPELT: "The same, apart from registers, stack slots or indentation",
    Edit.CHANGED: "Changed",
    Edit.REMOVED: "Only in the base",
    Edit.ADDED: "Only in the new build",
}
MOVED_TIP = "Moved: the base has this block elsewhere"


class Caveats(NamedTuple):
    """What is missing or doubtful on each side."""

    text: str
    is_warning: bool
    problems: list[Problem]


def problem_of(listing: SourceListing | AssemblyListing) -> Problem | None:
    return listing.problem if isinstance(listing, SourceListing) else listing.code.problem


def caveats(aligned: Aligned[Any], run_counts: Sequence[int]) -> Caveats:
    warnings, notes, problems = [], [], []
    for name, side, runs in zip(SIDE_NAMES, aligned.sides, run_counts, strict=True):
        if side is None:
            notes.append(f"{name}: this code was never sampled.")
        elif problem := problem_of(side.listing):
            problems.append(problem)
            warnings.append(f"{name}: {problem}")
        elif isinstance(side.listing, SourceListing) and side.listing.warning:
            warnings.append(f"{name}: {side.listing.warning}")
        elif side.runs < runs:
            notes.append(f"{name}: only {side.runs} of the {runs} runs had this very code.")
    if len(problems) == 2 and str(problems[0]) == str(problems[1]):
        warnings = [str(problems[0])]
    return Caveats(" ".join(warnings + notes), bool(warnings), problems)


def pair_label(pair: CopyPair) -> str:
    labels = (printable(copy.compilation.label[:60]) if copy else "not sampled" for copy in pair)
    return " → ".join(dict.fromkeys(labels))


def fold_text(aligned: Aligned[Any], fold: range) -> str:
    edits = aligned.edit[fold.start : fold.stop]
    if changed := int(np.count_nonzero(edits >= Edit.CHANGED)):
        return f"{counted(len(fold), 'cold row')}, {changed:,} of them changed"
    return counted(len(fold), "unchanged row")
