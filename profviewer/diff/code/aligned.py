"""Two listings side by side: which rows pair, what changed in them, and what that cost."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from enum import IntEnum
from typing import Generic, TypeVar

import numpy as np

from profviewer.diff.code.alignment import Pair, align, with_moves
from profviewer.diff.code.blocks import BlockMatch
from profviewer.diff.code.surroundings import Surroundings
from profviewer.diff.stats.distributions import normal_bound
from profviewer.diff.stats.noise import FALSE_ALARMS
from profviewer.frozen import frozen
from profviewer.model.table import NONE, Bools, Floats, Ints, follow
from profviewer.workspace.code.folding import folds_around
from profviewer.workspace.code.listings import Listing

L = TypeVar("L", bound=Listing)
Keys = tuple[Hashable, Hashable, Hashable]
"""A row's content: exactly; apart from registers or indentation; and only what kind of row."""

_ROW_SPREAD = 0.1
_WARM_SHARE = 0.002  # of the hottest row
_SHORT_FUNCTION = 60  # rows, all of which are worth seeing
_FEW_EDITS = 200


class Edit(IntEnum):
    """How a row of code differs between the builds."""

    SAME = 0
    RESPELT = 1  # other registers, stack slots, padding or indentation
    CHANGED = 2
    REMOVED = 3
    ADDED = 4
    UNKNOWN = 5  # a side's text is missing, so nothing can be paired

    @property
    def mark(self) -> str:
        return " ≈~−+ "[self]


@frozen()
class Side(Generic[L]):
    listing: L  # its weights are the mean of the runs that had this very code
    runs: int
    quantum: float  # what one sample adds to that mean; 0 for exact counts
    keys: Sequence[Keys] | None  # None without the text
    totals_by: Callable[[Ints], dict[int, float]]
    """Weighs groups of rows, given each row's group or NONE, counting a sample once a group."""


@frozen()
class Block:
    """A stretch of changed code. Its weights hold what the code calls."""

    start: int
    stop: int
    base: float
    new: float
    beyond_noise: bool


@frozen(eq=False)
class Aligned(Generic[L]):
    """Arrays have an item for each row of the table. A side is None if the build lacks the code."""

    sides: tuple[Side[L] | None, Side[L] | None]
    rows: tuple[Ints, Ints]  # of each side's listing; NONE is a gap
    edit: Ints
    totals: tuple[Floats, Floats]
    selfs: tuple[Floats, Floats]
    own: Bools  # the rows of the function that was asked for
    beyond_noise: Bools  # the cost changed, whether or not the code did
    blocks: Sequence[Block]
    moved: Bools  # the base has the row elsewhere; the table is in the new build's order

    def __len__(self) -> int:
        return len(self.edit)

    @property
    def delta(self) -> Floats:
        return self.totals[1] - self.totals[0]

    @property
    def is_edited(self) -> Bools:
        return (self.edit >= Edit.CHANGED) & (self.edit <= Edit.ADDED)

    def focus(self, among: Sequence[int] = ()) -> int:
        """Where to open: the function's row that changed most, else its hottest."""
        own = np.isin(np.arange(len(self)), among) if len(among) else self.own
        change = np.abs(self.delta) * own
        for block in self.blocks:
            if block.beyond_noise:
                change[block.start : block.stop] += abs(block.new - block.base)
        # Small change is no reason to pass over the hot spot.
        worth = 0.15 * max(np.abs(totals[own]).max(initial=0) for totals in self.totals)
        heat = (np.abs(self.totals[0]) + np.abs(self.totals[1])) * own
        telling = change * (self.beyond_noise | (change > np.abs(self.delta))) * (change > worth)
        for scores in (telling * own, heat, own):
            if scores.any():
                return int(scores.argmax())
        return 0 if len(self) else NONE

    def folds(self) -> list[range]:
        """Return the long stretches whose cost stood still and whose code is unchanged or cold."""
        heat = np.abs(self.totals[0]) + np.abs(self.totals[1])
        kept = self.beyond_noise | (heat > _WARM_SHARE * heat[self.own].max(initial=0)) & self.own
        if self.own.sum() <= _SHORT_FUNCTION:
            kept |= self.own
        edits = self.is_edited
        if edits.sum() > _FEW_EDITS:
            # Other compiler flags change something in every block, also where nothing runs.
            edits &= np.convolve(heat > 0, np.ones(7), "same") > 0
        return folds_around(kept | edits)


def align_sides(
    base: Side[L] | None, new: Side[L] | None, shift: float, match: BlockMatch | None = None
) -> Aligned[L]:
    """`shift` is the log of the machine's drift. Machine code comes with its blocks' `match`."""
    sides = (base, new)
    rows, edit, moved = _pair_rows(base, new, match)

    def column(name: str, missing: object = 0) -> tuple[Floats, Floats]:
        old, now = (
            follow(getattr(side.listing, name), at, missing) if side else np.full(len(at), missing)
            for side, at in zip(sides, rows, strict=True)
        )
        return old, now

    totals, own = column("total", 0.0), np.logical_or(*column("own", False))
    errors = normal_bound(FALSE_ALARMS / 2 / max(int(np.logical_or(*totals).sum()), 10))

    def beyond_noise(old: Floats | float, now: Floats | float) -> Bools:
        old, now = np.abs(old) * math.exp(shift), np.abs(now)
        quantum = max(side.quantum for side in sides if side) if base or new else 0
        variance = quantum * (old + now) + bool(quantum) * (_ROW_SPREAD * (old + now) / 2) ** 2
        return np.abs(now - old) > errors * np.sqrt(variance)

    selfs = column("self", 0.0)
    around = Surroundings(match.groupings, rows, totals, selfs, shift) if match else None

    def is_real(start: int, stop: int) -> bool:
        return around is None or around.confirm(start, stop)

    spans = _changed_spans(edit, skid=match is not None) if base and new else []
    group = np.full(len(edit), NONE, np.int32)
    for number, (start, stop) in enumerate(spans):
        group[start:stop] = number
    old, now = (
        side.totals_by(group[table_rows(at)]) if side and spans else {}
        for side, at in zip(sides, rows, strict=True)
    )
    blocks = [
        Block(*span, *weights, bool(beyond_noise(*weights)) and is_real(*span))
        for number, span in enumerate(spans)
        for weights in [(old.get(number, 0.0), now.get(number, 0.0))]
    ]
    telling = beyond_noise(*totals) & (edit != Edit.UNKNOWN)
    for row in np.flatnonzero(telling).tolist():
        telling[row] = is_real(row, row + 1)
    return Aligned(sides, rows, edit, totals, selfs, own, telling, blocks, moved)


def table_rows(rows: Ints) -> Ints:
    """Turn one side of `Aligned.rows` round: return the table's row for each of the listing's."""
    shown = np.flatnonzero(rows != NONE)
    return shown[np.argsort(rows[shown])]


def _pair_rows(
    base: Side[L] | None, new: Side[L] | None, match: BlockMatch | None
) -> tuple[tuple[Ints, Ints], Ints, Bools]:
    if not base or not new or base.keys is None or new.keys is None:
        old, now = (len(side.listing) if side else 0 for side in (base, new))
        rows = (
            np.append(np.arange(old), np.full(now, NONE)),
            np.append(np.full(old, NONE), np.arange(now)),
        )
        return rows, np.full(old + now, Edit.UNKNOWN, np.int8), np.zeros(old + now, np.bool_)
    pairs: list[Pair]
    if match is None:
        pairs, moved = align(base.keys, new.keys), set[int]()
    else:
        pairs, moved = with_moves(match.pairs, len(base.keys), len(new.keys))
    edit = [
        Edit.ADDED if i == NONE else Edit.REMOVED if j == NONE else _edit(base.keys[i], new.keys[j])
        for i, j in pairs
    ]
    table = np.array(pairs, np.int64).reshape(-1, 2)
    return (table[:, 0], table[:, 1]), np.array(edit, np.int8), np.isin(table[:, 1], list(moved))


def _edit(old: Keys, new: Keys) -> Edit:
    return Edit.SAME if old[0] == new[0] else Edit.RESPELT if old[1] == new[1] else Edit.CHANGED


def _changed_spans(edit: Ints, skid: bool) -> list[tuple[int, int]]:
    """Join changes that only a row or two separate."""
    changed = np.flatnonzero((edit >= Edit.CHANGED) & (edit <= Edit.ADDED))
    if not len(changed):
        return []
    breaks = np.flatnonzero(np.diff(changed) > 2 + skid)
    starts = changed[np.append(0, breaks + 1)]
    # A sample lands on the instruction after the slow one.
    stops = np.minimum(changed[np.append(breaks, -1)] + 1 + skid, len(edit))
    return list(zip(starts.tolist(), stops.tolist(), strict=True))


def mean_totals(per_run: Sequence[dict[int, tuple[float, float]]], runs: int) -> dict[int, float]:
    """Average the totals of `Weights.as_dict` over runs, some of which may have had no samples."""
    totals: dict[int, float] = {}
    for weights in per_run:
        for label, (_, total) in weights.items():
            totals[label] = totals.get(label, 0.0) + total / runs
    return totals
