"""A Gecko thread's frames, stacks and samples."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.formats.firefox.categories import categories_of_bits
from profviewer.formats.firefox.locations import old_label
from profviewer.formats.importers.gecko.functions import Functions
from profviewer.formats.importers.gecko.rows import Rows
from profviewer.formats.importers.values import offset
from profviewer.model.table import NONE, Ints, distinct_rows
from profviewer.model.tables import Frames, Samples, Stacks
from profviewer.system.shapes import check


def read_frames(
    rows: Rows, strings: Sequence[str], functions: Functions, categories: int | None
) -> Frames:
    """`categories` is how many the file lists; None if its frames hold bit values instead."""
    location = rows.indexes("location", len(strings))
    relevant = rows.floats("relevantForJS") > 0
    first, group = distinct_rows(location, relevant)
    texts = [strings[index] for index in location[first].tolist()]
    check(texts, [str], "stringTable")
    if "relevantForJS" in rows:
        codes = list(map(functions.resolve, texts, relevant[first].tolist()))
    else:
        codes = [functions.resolve(*old_label(text)) for text in texts]
    func, lib, address = np.array(codes, np.int64).reshape(-1, 3)[group].T
    return Frames(
        func=func,
        lib=lib,
        address=address,
        line=rows.positions("line"),
        column=rows.positions("column"),
        category=_categories(rows, categories),
        subcategory=rows.positions("subcategory").clip(0, 2**15 - 1),
        window_id=np.nan_to_num(rows.floats("innerWindowID")),
    )


def _categories(rows: Rows, count: int | None) -> Ints:
    category = rows.positions("category")
    if count is None:
        return categories_of_bits(category)
    # A category only colours a frame, so an unknown one is no reason to refuse the file.
    return np.where(category < count, category, NONE)


def read_stacks(rows: Rows, frame_count: int, first_frame: int, first_stack: int) -> Stacks:
    """Return the stacks, numbered as they will be after those of the earlier threads."""
    rows.require("prefix", "frame")
    return Stacks(
        frame=rows.indexes("frame", frame_count) + first_frame,
        parent=offset(rows.indexes("prefix", len(rows), nullable=True), first_stack),
    )


def read_samples(rows: Rows, stack_count: int, first_stack: int, shift: float) -> Samples:
    rows.require("stack", "time")
    arguments = rows.cells("argumentValues") if "argumentValues" in rows else []
    return Samples(
        # Whole nanoseconds, so that a saved file's time deltas add up to the same times.
        time=np.round(rows.floats("time") + shift, 6),
        stack=offset(rows.indexes("stack", stack_count, nullable=True), first_stack),
        cpu=rows.optional_floats("threadCPUDelta"),
        event_delay=rows.optional_floats("eventDelay"),
        responsiveness=rows.optional_floats("responsiveness"),
        extra={"argumentValues": arguments} if arguments.count(None) < len(arguments) else {},
    )
