"""One aligned listing as a table: the base's code on the left, the new code on the right."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from profviewer.diff.code.aligned import Aligned, Edit
from profviewer.model.table import NONE, Bools
from profviewer.report import summary
from profviewer.report.aligned_words import EDIT_TIPS, MOVED_TIP, SIDE_NAMES, fold_text
from profviewer.report.html.markup import Markup, element, joined
from profviewer.report.html.page import ink
from profviewer.text import counted, cut_end
from profviewer.workspace.code.listings import SourceListing
from profviewer.workspace.code.wording import chain_text, compact_text, instruction_text

MOST_ROWS, MOST_FOLDED_ROWS = 400, 300
_CONTEXT = 2
_HEAT_LEVELS = 5
_LONGEST_CODE, _LONGEST_PLACE = 200, 18
_COLUMN_COUNT = 9
_CHAR_PIXELS, _PADDING_PIXELS = 7.4, 12  # of a cell, under the style sheet


class HtmlListing:
    """Of a source file, it holds only the function."""

    def __init__(self, aligned: Aligned[Any], unit: str) -> None:
        self._aligned, self._unit = aligned, unit
        self._is_source = any(s and isinstance(s.listing, SourceListing) for s in aligned.sides)
        self._heat = np.abs(aligned.totals[0]) + np.abs(aligned.totals[1])
        own = np.flatnonzero(aligned.own) if aligned.own.any() else np.arange(len(aligned))
        self._scale = float(np.abs(aligned.totals)[:, own].max(initial=0)) or 1.0
        self._is_edited = aligned.is_edited
        self._span = range(len(aligned))
        if self._is_source and len(own):
            self._span = self._span[max(own[0] - _CONTEXT, 0) : own[-1] + _CONTEXT + 1]
        self._folded = np.zeros(len(aligned), np.bool_)
        for fold in aligned.folds():
            self._folded[fold.start : fold.stop] = True
        self.shown = self._telling_rows()
        self._longest: Counter[str] = Counter()
        self._in_block = np.zeros(len(aligned), np.bool_)
        self._block_texts = dict(self._label_blocks())

    def shows_all_of(self, other: HtmlListing) -> bool:
        """Whether a table of the same code, for another function in it, would add nothing."""
        needed = other.shown & other._aligned.own & (other._heat > 0)
        return len(needed) == len(self.shown) and bool(self.shown[needed].all())

    def markup(self) -> Markup:
        place = "Line" if self._is_source else "Addr"
        has_blocks = bool(self._in_block[self._span.start : self._span.stop].any())
        stretches = list(self._stretches())
        base, new = (
            [
                element("th", self._unit, class_="n"),
                element("th", place, class_="n"),
                element("th", name),
            ]
            for name in SIDE_NAMES
        )
        changes = (
            element("th", "Δ", class_="n"),
            element("th", "Changed block" * has_blocks, class_="n"),
        )
        table = element(
            "table",
            element("colgroup", *self._columns(has_blocks)),
            element("thead", element("tr", *base, element("th"), *new, *changes)),
            *stretches,
            class_="code",
        )
        return element("div", table, class_="wide")

    def _columns(self, has_blocks: bool) -> list[Markup]:
        """Numbers get the room that they took, so that none wraps. The code shares the rest."""

        def column(name: str, least: int) -> Markup:
            chars = max(self._longest[name], least)
            return element("col", width=str(math.ceil(chars * _CHAR_PIXELS + _PADDING_PIXELS)))

        side = column("weight", len(self._unit) + 1), column("place", 5), element("col")
        block = column("block", 15) if has_blocks else element("col", class_="no-block")
        return [*side, column("mark", 2), *side, column("delta", 2), block]

    def _measured(self, column: str, text: str) -> str:
        self._longest[column] = max(self._longest[column], len(text))
        return text

    def _telling_rows(self) -> Bools:
        """What the window leaves unfolded. If that is too much: the flagged, then the hottest."""
        aligned, shown = self._aligned, np.zeros(len(self._aligned), np.bool_)
        shown[self._span.start : self._span.stop] = True
        shown &= ~self._folded
        if shown.sum() <= MOST_ROWS:
            return shown
        flagged = aligned.beyond_noise.copy()
        for block in aligned.blocks:
            flagged[block.start : block.stop] |= block.beyond_noise
        is_warm = self._heat > 0
        edited = self._is_edited & (is_warm | self._is_source)
        order = np.lexsort(
            (-self._heat, ~edited, ~(aligned.own & (is_warm | edited)), ~(flagged & is_warm))
        )
        chosen = np.zeros(len(aligned), np.bool_)
        for row in order[shown[order]].tolist():
            near = slice(max(row - _CONTEXT, 0), row + _CONTEXT + 1)
            chosen[near] = shown[near]
            if chosen.sum() > MOST_ROWS - 2 * _CONTEXT - 1:
                break
        return chosen

    def _label_blocks(self) -> Iterator[tuple[int, Markup]]:
        """A block's total stands beside its largest change."""
        change = np.where(self.shown, np.abs(self._aligned.delta), -1)
        for block in self._aligned.blocks:
            self._in_block[block.start : block.stop] = True
            if block.base or block.new:
                text = summary.block_text(block.base, block.new, block.beyond_noise, self._unit)
                style = ("slower" if block.new > block.base else "faster") * block.beyond_noise
                row = block.start + int(change[block.start : block.stop].argmax())
                yield (
                    row,
                    element(
                        "span",
                        self._measured("block", text) if self.shown[row] else text,
                        class_=style,
                    ),
                )

    def _stretches(self) -> Iterator[Markup]:
        span, room = self._span, MOST_FOLDED_ROWS
        edges = np.flatnonzero(np.diff(self.shown[span.start : span.stop])) + span.start + 1
        for rows in map(range, [span.start, *edges], [*edges, span.stop]):
            if not rows:
                continue
            if self.shown[rows.start]:
                yield element("tbody", *map(self._row, rows))
            elif len(rows) <= room:
                room -= len(rows)
                # A checkbox opens it with scripts off.
                label = element("label", element("input", type="checkbox"), self._hidden(rows))
                yield element("tbody", _across(label), *map(self._row, rows), class_="fold")
            else:
                yield element("tbody", _across(f"{self._hidden(rows)}, left out"), class_="fold")

    def _hidden(self, rows: range) -> str:
        aligned, part = self._aligned, slice(rows.start, rows.stop)
        if self._folded[part].all() and (aligned.edit[part] != Edit.UNKNOWN).all():
            return fold_text(aligned, rows)
        text = counted(len(rows), "row")
        if self._heat[part].any():
            # Self weights add up, whereas the totals of a recursive function do not.
            base, new = (float(selfs[part].sum()) for selfs in aligned.selfs)
            text += f" with {summary.block_text(base, new, False, self._unit)} {self._unit} self"
        flagged = int(aligned.beyond_noise[part].sum())
        return text + f", {flagged:,} of them flagged" * bool(flagged)

    def _row(self, row: int) -> Markup:
        aligned = self._aligned
        edit, moved = Edit(aligned.edit.item(row)), aligned.moved.item(row)
        tip = ". ".join(filter(None, (EDIT_TIPS.get(edit), MOVED_TIP * moved)))
        delta, change = aligned.totals[1].item(row) - aligned.totals[0].item(row), ""
        if abs(delta) > 1e-9 and edit != Edit.UNKNOWN:
            change = summary.marked_change(delta, aligned.beyond_noise.item(row), self._unit)
        return element(
            "tr",
            self._cells(0, row),
            element("td", edit.mark.strip() + "↕" * moved, title=tip),
            self._cells(1, row),
            element("td", self._measured("delta", change), class_=ink(change)),
            element(
                "td",
                self._block_texts.get(row, ""),
                class_="in-block" if self._in_block[row] else "",
            ),
            class_="edited" if self._is_edited[row] else "",
        )

    def _cells(self, side: int, row: int) -> Markup:
        at, found = self._aligned.rows[side].item(row), self._aligned.sides[side]
        if at == NONE or found is None:
            return joined(*[element("td", class_="gap")] * 3)
        listing, total = found.listing, self._aligned.totals[side].item(row)
        if self._is_source:
            place, origin = str(listing.numbers.item(at)), ""
            text = (listing.lines[at] or "")[: _LONGEST_CODE + 1].expandtabs(4).rstrip()
        else:
            place = f"{listing.code.instructions[at].address:x}"
            text = compact_text(listing.code, at, *instruction_text(listing.code, at))[0]
            origin = chain_text(listing.code.chains[at], _LONGEST_PLACE)
        level = math.ceil(_HEAT_LEVELS * min(abs(total) / self._scale, 1) ** 0.7)
        weight = summary.figure(total, self._unit) if total else ""
        return joined(
            element("td", self._measured("weight", weight), class_=f"heat{level}" if level else ""),
            element("td", self._measured("place", place)),
            element("td", element("i", origin) if origin else "", cut_end(text, _LONGEST_CODE)),
        )


def _across(content: str) -> Markup:
    return element("tr", element("th", content, colspan=str(_COLUMN_COUNT)))
