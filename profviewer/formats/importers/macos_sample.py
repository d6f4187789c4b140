"""The report of macOS's `sample` command and of Activity Monitor: an indented tree of totals."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers import listed, values
from profviewer.formats.importers.text import each_line, first_lines
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import Interner, ProfileBuilder
from profviewer.model.metric import Metric
from profviewer.model.profile import Meta, Profile, Thread
from profviewer.model.table import NONE
from profviewer.system.progress import Progress

_HEADER = re.compile(
    r"^Analysis of sampling (.{0,256}) \(pid (\d+)\) every (?:([0-9]{1,9}) )?(milli|micro)second",
    re.MULTILINE,
)
_ROW = re.compile(r"([\s+!:|]*+)([0-9]{1,15}) ++(.+)")
_THREAD = re.compile(r"Thread_(\w++):?\s*+(.*)")
_PLACE = re.compile(
    r"(?: \+ (?P<offsets>[\d,.]++)| ++load address 0x\w++ \+ (?P<relative>0x\w++)\S*+)?"
    r"(?: ++\[(?P<address>0x\w++)[^\]]*+\])?(?: ++(?P<file>[^:]++):(?P<line>[0-9]{1,9}))?"
)
_CUT = "The call graph is cut off. The samples below its last line are left out."


class _Frame(NamedTuple):
    name: str
    module: str | None = None
    file: str | None = None
    line: int = NONE


class _CallGraph:
    """The rows of the call graph. A row without a parent is a thread."""

    def __init__(self, lines: Iterator[str]) -> None:
        self.texts: list[str] = []
        self.parents: list[int] = []
        self.own: list[int] = []  # a row's count, less those of its children
        self.is_cut = True
        open_rows: list[tuple[int, int]] = []  # each with its indentation
        for line in lines:
            if not line:
                continue
            if not (row := _ROW.fullmatch(line)):
                if line.startswith(("Total number in stack", "Sort by top", "Binary Images")):
                    self.is_cut = False
                elif any(lines):
                    raise ProfileError(f"{line.strip()[:80]!r} is not a row of the call graph")
                break
            while open_rows and open_rows[-1][1] >= len(row[1]):
                open_rows.pop()
            parent = open_rows[-1][0] if open_rows else NONE
            open_rows.append((len(self.own), len(row[1])))
            self._add(row[3], int(row[2]), parent)
        if self.is_cut and open_rows:
            # What the missing rows took is unknown. The last row is a leaf if nothing else lacks.
            lacking = any(self.own[at] for at, _ in open_rows[:-1])
            for at, _ in open_rows if lacking else ():
                self.own[at] = 0

    def _add(self, text: str, count: int, parent: int) -> None:
        self.texts.append(text)
        self.parents.append(parent)
        self.own.append(count)
        if parent == NONE and not _THREAD.match(text):
            raise ProfileError(f"the row {text[:80]!r} of the call graph is in no thread")
        if parent != NONE:
            self.own[parent] -= count
            if self.own[parent] < 0:
                raise ProfileError(
                    f"the calls under {self.texts[parent][:80]!r} have more samples than it has"
                )


def read(data: bytes, options: ReadOptions, progress: Progress) -> Profile:
    lines = each_line(data, progress)
    if "Call graph:" not in lines or not (tree := _CallGraph(lines)).texts:
        raise ProfileError("this report of macOS's `sample` has no call graph")
    program, pid, metric = "", "0", Metric("wall", "samples", period_unit="")
    if header := _HEADER.search(first_lines(data)):
        period = int(header[3] or 1) / (1 if header[4] == "milli" else 1000)
        program, pid, metric = header[1], header[2], Metric("wall", "samples", period or None)
    builder = ProfileBuilder()
    stack, own = np.array(_stacks(builder, tree), np.int32), np.array(tree.own, np.float64)
    starts = [row for row, parent in enumerate(tree.parents) if parent == NONE]
    threads: list[Thread] = []
    for start, end in zip(starts, [*starts[1:], len(own)], strict=True):
        title = _THREAD.match(tree.texts[start])
        assert title is not None
        rows = start + np.flatnonzero(own[start:end])
        threads.append(
            Thread(
                name=" ".join(title[2].split()) or f"Thread_{title[1]}",
                pid=pid,
                tid=title[1] if title[1].isdigit() else len(threads),
                process_name=program,
                is_main=not threads,
                samples=listed.laid_out(stack[rows], own[rows], metric),
            )
        )
    return listed.listed_profile(
        builder,
        threads,
        Meta(product=program or "sample"),
        format="macos-sample",
        warnings=(_CUT,) if tree.is_cut else (),
    )


def _stacks(builder: ProfileBuilder, tree: _CallGraph) -> list[int]:
    """Return each row's stack."""
    texts: Interner[str] = Interner()
    numbers = texts.number_all(
        [
            listed.NO_STACK if parent == NONE else text
            for text, parent in zip(tree.texts, tree.parents, strict=True)
        ]
    )
    frames = _frames(builder, list(map(_parse, texts)))
    stacks: list[int] = []
    for number, parent in zip(numbers.tolist(), tree.parents, strict=True):
        is_root = parent == NONE or tree.parents[parent] == NONE
        stacks.append(builder.stack(NONE if is_root else stacks[parent], frames[number]))
    return stacks


def _parse(text: str) -> _Frame:
    """Read `name  (in module) + 24  [0x1f18]  file.c:7`."""
    name, found, rest = text.partition(" (in ")
    if not found:
        return _Frame(text.partition("  [0x")[0])
    module = re.match(r"(.*?)\)(?= \+ |  |$)", rest)
    if module is None or (place := _PLACE.match(rest, module.end())) is None:
        return _Frame(name.rstrip())
    if (name := name.rstrip()) == "???":
        name = place["relative"] or place["address"] or name
    # A row of several offsets has the line of only the first.
    has_line = place["line"] and "," not in (place["offsets"] or "")
    line = values.position(int(place["line"]) or NONE) if has_line else NONE
    return _Frame(name, module[1], place["file"], line)


def _frames(builder: ProfileBuilder, parsed: list[_Frame]) -> list[int]:
    """Inlined code has the lines of other files, so a function takes its most frequent file."""
    files: dict[tuple[str, str | None], Counter[str]] = defaultdict(Counter)
    for frame in parsed:
        if frame.file:
            files[frame.name, frame.module][frame.file] += 1
    chosen = {func: counts.most_common(1)[0][0] for func, counts in files.items()}
    frames = []
    for name, module, file, line in parsed:
        own_file = chosen.get((name, module))
        func = builder.func(
            name,
            resource=builder.resource(module) if module else NONE,
            source=builder.source(own_file) if own_file else NONE,
        )
        frames.append(builder.frame(func, line=line if file == own_file else NONE))
    return frames
