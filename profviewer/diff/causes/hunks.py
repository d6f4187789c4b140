"""The edits between two versions of a source file, comments and layout aside."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from profviewer.diff.causes.statements import Statements
from profviewer.diff.code.alignment import align
from profviewer.model.table import NONE

_MOST_LINES = 40


class Hunk(NamedTuple):
    """Rows that the base lost and the new build gained, in one place."""

    rows: tuple[list[int], list[int]]
    at: tuple[int, int]  # where it starts on each side, even one that has no rows in it


def find_hunks(base: Statements, new: Statements) -> list[Hunk]:
    kept = [[row for row, key in enumerate(side.keys) if key] for side in (base, new)]
    old, now = (
        [(side.keys[row],) for row in rows] for side, rows in zip((base, new), kept, strict=True)
    )
    hunks: list[Hunk] = []
    after, is_open = [0, 0], False
    for pair in align(old, now):
        if NONE not in pair:
            after, is_open = [kept[side][pair[side]] + 1 for side in (0, 1)], False
            continue
        if not is_open:
            hunks.append(Hunk(([], []), (after[0], after[1])))
            is_open = True
        side = int(pair[0] == NONE)
        hunks[-1].rows[side].append(kept[side][pair[side]])
    return [
        Hunk(rows, (next(iter(rows[0]), at[0]), next(iter(rows[1]), at[1]))) for rows, at in hunks
    ]


def diff_lines(hunks: Sequence[Hunk], base: Statements, new: Statements) -> list[str]:
    """Spell hunks as a unified diff does, with `…` between them and their shared indent removed."""
    if not hunks:
        return []
    marks, texts = [], []
    for hunk in hunks:
        marks.append("…")
        texts.append("")
        for mark, rows, side in zip("-+", hunk.rows, (base, new), strict=True):
            marks += [mark] * len(rows)
            texts += [side.lines[row].expandtabs(4).rstrip() for row in rows]
    texts = textwrap.dedent("\n".join(texts)).split("\n")
    lines = [f"{mark} {text}".rstrip() for mark, text in zip(marks, texts, strict=True)][1:]
    if len(lines) > _MOST_LINES + 1:
        return [*lines[:_MOST_LINES], f"… {len(lines) - _MOST_LINES:,} more lines"]
    return lines
