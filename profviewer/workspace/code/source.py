"""A source file with its weights, over every function in it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.analysis.funcs import first_collapsed_func, outside_func
from profviewer.analysis.weighted_stacks import WeightedStacks
from profviewer.model.profile import LINES_NOTE, Lib
from profviewer.model.table import NONE, Bools, Ints, distinct_values, is_among
from profviewer.symbols.sources.found import SourceText
from profviewer.symbols.sources.recorded import file_name, parse_path
from profviewer.symbols.sources.text import split_lines
from profviewer.workspace.code.advice import why_no_file
from profviewer.workspace.code.assembly import spread
from profviewer.workspace.code.by_name import placed_by_name
from profviewer.workspace.code.extent import function_rows
from profviewer.workspace.code.listings import Problem, SourceListing
from profviewer.workspace.code.texts import SourceIndex, find_or_download
from profviewer.workspace.code.unplaced import generated_script, unplaced_note, without_line
from profviewer.workspace.session import Session

_LONG_LINE = 200
_SHOWN_BEFORE = 24  # columns: room for `async function name`


def source_listing(
    session: Session,
    view: WeightedStacks,
    funcs: Sequence[int],
    lib: Lib | None = None,
    file: str | None = None,
    beside: Sequence[WeightedStacks] = (),
) -> SourceListing:
    """List the file of a function, or another `file`. `lib` says which build's text is wanted.

    Without the text, the lines that have weight in any view `beside` are listed too.
    """
    profile, index = view.profile, SourceIndex.of(view.engine)
    frames = np.flatnonzero(np.isin(profile.frames.func, funcs))
    declared_in = _declaring_source(view, index, funcs, frames)
    is_own_file = file is None or (declared_in != NONE and file == index.paths[declared_in])
    if is_own_file and declared_in == NONE:
        return _without_file(view, funcs, frames)
    file = index.paths[declared_in] if file is None else file
    source = declared_in if is_own_file else index.rows.get(file, [NONE])[0]
    if lib is None and (libs := profile.frames.lib[frames]).max(initial=NONE) >= 0:
        lib = profile.libs[libs[libs >= 0][0]]

    embedded = index.embedded(source)
    found = embedded or find_or_download(session, index, file, lib)
    text = split_lines(found.text) if found.text is not None else []
    first = max(profile.sources.start_line.item(source), 1) if embedded else 1
    same_file = _same_file(index, file, source)
    of_file = view.line_weights(same_file)
    weights = view.line_weights(same_file, funcs)
    source_of, line_of = view.engine.positions_in(same_file)
    ours = frames[np.isin(source_of[frames], same_file)]
    hit = distinct_values(line_of[ours])
    numbers = distinct_values(np.append(np.arange(first, first + len(text)), of_file.label))
    for other in beside:
        numbers = np.union1d(numbers, other.line_weights(same_file).label)
    lines = [text[n - first] if 0 <= n - first < len(text) else None for n in numbers.tolist()]
    generated = generated_script(profile, funcs[0]) if funcs else None
    own, cut_note = np.ones(len(numbers), np.bool_), None
    if is_own_file:
        own = _own_rows(view, funcs[0], numbers, lines, hit)
    elif file == generated:
        own, cut_note = np.isin(numbers, hit), _cut_to_function(view, funcs[0], numbers, lines)
    notes = [
        cut_note,
        _kept_note(file, found),
        str(profile.meta.extra.get(LINES_NOTE, "")),
        unplaced_note(view, funcs, frames) if is_own_file else None,
    ]
    listing = SourceListing(
        *spread(weights, numbers),
        own,
        file,
        found,
        numbers,
        lines,
        same_file,
        spread(of_file, numbers),
        warning=_warning(file, found),
        note=" ".join(filter(None, notes)) or None,
        problem=None if found.text is not None else _not_found(file, found),
        generated=generated,
        stand_in_row=_stand_in_row(view, funcs[0], ours, numbers) if is_own_file else NONE,
    )
    return placed_by_name(listing, view, funcs, frames) if is_own_file else listing


def _declaring_source(
    view: WeightedStacks, index: SourceIndex, funcs: Sequence[int], frames: Ints
) -> int:
    table, locations = view.profile.funcs, view.profile.locations
    for func in funcs:
        if (original := table.original.item(func)) != NONE:
            return locations.source.item(original)
        if (source := table.source.item(func)) != NONE:
            return source
    return int(index.positions[0][frames].max(initial=NONE))


def _same_file(index: SourceIndex, file: str, source: int) -> tuple[int, ...]:
    """A file may have several rows. Those that embed other text are other scripts of a page."""
    profile = index.profile
    rows = index.rows.get(file, [])
    texts = {row: profile.text(profile.sources.content.item(row)) for row in rows}
    return tuple(row for row in rows if texts[row] == texts[source])


def _own_rows(
    view: WeightedStacks, func: int, numbers: Ints, lines: Sequence[str | None], hit: Ints
) -> Bools:
    own = is_among(numbers, hit)
    rows = np.flatnonzero(own)
    if any(lines):
        profile = view.profile
        original = profile.funcs.original.item(func)
        line = profile.funcs.line[func] if original == NONE else profile.locations.line[original]
        declared = next(iter(np.flatnonzero(numbers == line).tolist()), None)
        texts = [text or "" for text in lines]
        for extent in function_rows(texts, profile.func_name(func), declared, rows.tolist()):
            own[extent.start : extent.stop] = True
    return own


def _cut_to_function(
    view: WeightedStacks, func: int, numbers: Ints, lines: list[str | None]
) -> str | None:
    """Leave of a minified line only the part where the function starts, and say so."""
    locations, at = view.profile.locations, view.profile.funcs.generated.item(func)
    line, start = locations.line.item(at), max(locations.column.item(at) - _SHOWN_BEFORE, 0)
    for row in np.flatnonzero(numbers == line).tolist():
        if start and len(text := lines[row] or "") > _LONG_LINE:
            lines[row] = "…" + text[start:]
            return f"Line {line:,} is shown from column {start + 1:,}."
    return None


def _stand_in_row(view: WeightedStacks, func: int, frames: Ints, numbers: Ints) -> int:
    rows = np.flatnonzero(numbers == view.profile.funcs.line[func])
    return rows.item(0) if len(rows) and len(without_line(view.profile, frames)) else NONE


def _kept_note(file: str, found: SourceText) -> str | None:
    kept = f"This is {file_name(file)} as it was kept for this build, not the file on disk."
    return kept if found.is_kept else None


def _warning(file: str, found: SourceText) -> str | None:
    if found.doubt is None:
        return None
    return (
        f"{file_name(file)} {found.doubt.value} since this build: {found.why}. "
        "Counts may be beside the wrong lines."
    )


def _not_found(file: str, found: SourceText) -> Problem:
    path = parse_path(file)
    advice = ""
    if path.rust_commit:
        advice = " To get the standard library's source, run: rustup component add rust-src"
    elif path.in_node:
        advice = " It is one of Node's own modules."
    refused = "".join(f" Not shown: {item}." for item in found.refused[:1])
    detail = f"It was recorded as {file}.{refused}{advice}"
    return Problem(f"{file_name(file)} was not found", detail, found.searched, can_locate=True)


def _without_file(view: WeightedStacks, funcs: Sequence[int], frames: Ints) -> SourceListing:
    if outside_func(view.profile) in funcs:
        advice = (
            "These stacks have none of your own frames. Turn off My code to see their functions."
        )
        problem = Problem("Not one function", advice)
    elif min(funcs, default=NONE) >= first_collapsed_func(view.profile):
        advice = "This row stands for a whole collapsed resource. Undo that to see its functions."
        problem = Problem("Not one function", advice)
    elif not funcs:  # a callee that was followed, and never sampled
        problem = Problem("No source file", "Nothing names a file for this code.")
    else:
        problem = why_no_file(view.profile, funcs[0], frames)
    empty = np.zeros(0)
    return SourceListing(
        empty,
        empty,
        empty.astype(np.bool_),
        "",
        SourceText(),
        empty.astype(np.int64),
        (),
        problem=problem,
    )
