"""A function's source file in both builds, as a text diff with weights."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Sequence

import numpy as np

from profviewer.diff.code.aligned import Aligned, Keys, Side, align_sides, mean_totals
from profviewer.diff.code.runs import Run
from profviewer.diff.match.names import path_parts
from profviewer.model.table import Floats, Ints
from profviewer.workspace.code.listings import SourceListing
from profviewer.workspace.code.source import source_listing
from profviewer.workspace.code.texts import SourceIndex

_FIRST_WORD = re.compile(r"\w+|\S*")


def aligned_source(
    base: Sequence[Run], new: Sequence[Run], funcs: Sequence[int], shift: float
) -> Aligned[SourceListing]:
    old, now = _side(base, funcs), _side(new, funcs)
    # A build that never ran the function may still have its file.
    if old and not now:
        now = _side(new, funcs, old.listing.file)
    elif now and not old:
        old = _side(base, funcs, now.listing.file)
    return align_sides(old, now, shift)


def _side(
    runs: Sequence[Run], funcs: Sequence[int], like: str | None = None
) -> Side[SourceListing] | None:
    listings = [_listing(run, run.own_funcs(funcs)) for run in runs if run.own_funcs(funcs)]
    first = next((listing for listing in listings if listing.file), next(iter(listings), None))
    file = like if first is None else first.file
    if not file:
        return None if first is None else Side(first, len(runs), 0.0, None, lambda _: {})
    found = [
        (run, _listing(run, run.own_funcs(funcs), own))
        for run in runs
        if (own := _own_path(run, file)) is not None
    ]
    if not found:
        return None
    first = found[0][1] if first is None else first
    # Runs that never reached the file count as zero. Runs of other text do not count.
    same = [(run, each) for run, each in found if each.found.text == first.found.text]
    count = len(runs) - len(found) + len(same)
    numbers = np.unique(np.concatenate([first.numbers, *(each.numbers for _, each in same)]))

    def mean(name: str) -> Floats:
        weights = np.zeros(len(numbers))
        for _, each in same:
            weights[numbers.searchsorted(each.numbers)] += getattr(each, name) / count
        return weights

    def totals_by(group: Ints) -> dict[int, float]:
        per_run = [
            run.line_weights(each.sources, run.own_funcs(funcs), (numbers, group))
            for run, each in same
        ]
        return mean_totals([weights.as_dict() for weights in per_run], count)

    own_numbers = [each.numbers[each.own] for each in listings if each.file == first.file]
    text = dict(zip(first.numbers.tolist(), first.lines, strict=True))
    listing = dataclasses.replace(
        first,
        self=mean("self"),
        total=mean("total"),
        own=np.isin(numbers, np.concatenate([numbers[:0], *own_numbers])),
        of_file=None,
        numbers=numbers,
        lines=[text.get(number) for number in numbers.tolist()],
    )
    keys = None if listing.problem else list(map(_keys, listing.lines))
    return Side(listing, count, runs[0].quantum / count, keys, totals_by)


def _listing(run: Run, funcs: Sequence[int], file: str | None = None) -> SourceListing:
    return source_listing(run.session, run, funcs, file=file)


def _own_path(run: Run, file: str) -> str | None:
    """Find the run's spelling of a path: the file of that name that shares most of its ending."""
    wanted, paths = path_parts(file)[::-1], SourceIndex.of(run.engine).rows
    if file in paths:
        return file

    def shared(path: str) -> int:
        pairs = zip(path_parts(path)[::-1], wanted, strict=False)
        return next((at for at, (a, b) in enumerate(pairs) if a != b), len(wanted))

    best = max(paths, key=shared, default=None)
    return best if best is not None and shared(best) else None


def _keys(line: str | None) -> Keys:
    text = (line or "").rstrip()
    words = " ".join(text.split())
    first = _FIRST_WORD.match(words)
    return text, words, first[0] if first else ""
