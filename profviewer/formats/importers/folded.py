"""Folded (collapsed) stacks: lines such as `main;parse;lex 12`."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers import weights
from profviewer.formats.importers.notes import skipped_lines
from profviewer.formats.importers.stacks import stacks_of_paths
from profviewer.formats.importers.text import as_text, first_lines
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import Interner, ProfileBuilder
from profviewer.model.profile import Category, Meta, Profile, Thread
from profviewer.model.table import Ints, renumber
from profviewer.system.progress import Progress

_COUNT = re.compile(r"[-+]?(?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]{1,2})?")
_LOCAL_COUNT = re.compile(r"[0-9][0-9.,'’_]*[0-9]")
_COMMENT = re.compile(r"(?:#+|//)(?:\s|$)")
_JOINED = re.compile(r"\S;[^\s;]")  # in prose and code, a space or nothing follows a semicolon
_LETTER = re.compile(r"[^\W\d]")
_LONE_FRAME = re.compile(r"[^\s,=]*+(?: \([^()]*+\))?")

_CATEGORIES = (
    Category("Other"),
    Category("Native", "blue"),
    Category("Java", "yellow"),
    Category("Kernel", "orange"),
)
_SUFFIX_CATEGORY = {"_[j]": 2, "_[k]": 3}
_STACK, _OTHER, _IGNORED = range(3)
_CHUNK = 1 << 22  # characters
_BATCH = 20_000  # stacks


class _FoldedLines:
    """Sorts lines into stacks with their counts, and others."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.stacks: list[str] = []
        self.counts: list[str] = []
        self.others: list[str] = []
        self.ambiguous: list[str] = []  # stacks whose count is written as in 1,234
        self.kinds = np.fromiter(map(self._add, lines), np.int8)

    def _add(self, line: str) -> int:
        *stack, count = line.rsplit(None, 1) or [""]
        if not count or _COMMENT.match(line):
            return _IGNORED
        # An empty stack leaves only a space before its count. It gets a nameless frame.
        if _COUNT.fullmatch(count) and (stack or line[0] == " "):
            self.stacks.append(stack[0].lstrip() if stack else "")
            self.counts.append(count)
            return _STACK
        is_ambiguous = stack and _LOCAL_COUNT.fullmatch(count) and _JOINED.search(stack[0])
        (self.ambiguous if is_ambiguous else self.others).append(line)
        return _OTHER

    def look_folded(self) -> bool:
        named = [stack for stack in self.stacks[:1000] + self.ambiguous if _LETTER.search(stack)]
        if any(_JOINED.search(stack) for stack in named):
            return len(self.stacks) >= len(self.others) or all(map(_JOINED.search, named[:10]))
        return bool(named) and not self.others and all(map(_LONE_FRAME.fullmatch, self.stacks))


def read(data: bytes, options: ReadOptions, progress: Progress) -> Profile | None:
    if not _FoldedLines(first_lines(data).split("\n")).look_folded():
        return None
    texts, line = _distinct_lines(data, progress)
    lines = _FoldedLines(texts)
    _refuse_ambiguous(lines)
    row = renumber(lines.kinds == _STACK)[line]
    row = row[row >= 0]
    names, flat, lengths = _split(lines.stacks, progress)
    builder = ProfileBuilder(_CATEGORIES)
    frames = np.array([_frame(builder, name) for name in names], np.int32)
    stacks, stack = stacks_of_paths(frames[flat], lengths)
    samples = weights.counted(stack[row], np.array(lines.counts, np.float64)[row])
    skipped = int((lines.kinds == _OTHER)[line].sum())
    return builder.build(
        format="collapsed",
        meta=Meta(product="Folded stacks", recorded_range=weights.range_of([samples])),
        stacks=stacks,
        threads=(Thread(name="Program", is_main=True, samples=samples),),
        warnings=skipped_lines(skipped, "".join(lines.others[:1]), "a stack and a count"),
    )


def _distinct_lines(data: bytes, progress: Progress) -> tuple[list[str], Ints]:
    """Some tools write a line per sample, so most lines can be repeats."""
    texts: Interner[str] = Interner()
    parts, text, done = [], as_text(data), 0
    while chunk := text.read(_CHUNK) + text.readline():
        progress("Reading lines", done / len(data))
        done += len(chunk)
        parts.append(texts.number_all(list(filter(None, chunk.split("\n")))))
    return list(texts), np.concatenate(parts)


def _refuse_ambiguous(lines: _FoldedLines) -> None:
    if lines.ambiguous:
        raise ProfileError(
            f"the count at the end of the line {lines.ambiguous[0].strip()[-60:]!r} is ambiguous: "
            "write it without separators, with a point before any decimals"
        )
    if len(lines.stacks) > 1 and all(
        " " in stack and _COUNT.fullmatch(stack.rpartition(" ")[2]) for stack in lines.stacks
    ):
        raise ProfileError(
            "every stack is followed by two counts, as in the output of difffolded.pl. "
            "Give the two original files to `profviewer compare` instead."
        )


def _split(stacks: list[str], progress: Progress) -> tuple[list[str], Ints, Ints]:
    """Return the distinct frame names, all paths as numbers of those, and the paths' lengths."""
    names: Interner[str] = Interner()
    parts: list[Ints] = [np.zeros(0, np.int32)]
    for at in range(0, len(stacks), _BATCH):
        progress("Reading stacks", at / len(stacks))
        parts.append(names.number_all(";".join(stacks[at : at + _BATCH]).split(";")))
    lengths = np.array([stack.count(";") + 1 for stack in stacks], np.int64)
    return list(names), np.concatenate(parts), lengths


def _frame(builder: ProfileBuilder, name: str) -> int:
    func = builder.func(name.removesuffix("_[j]"))
    return builder.frame(func, category=_SUFFIX_CATEGORY.get(name[-4:], 1))
