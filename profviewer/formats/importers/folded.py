"""Folded (collapsed) stacks: lines such as `main;parse;lex 12`."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers import listed
from profviewer.formats.importers.notes import skipped_lines
from profviewer.formats.importers.text import LOCAL_COUNT, chunks_of_lines, first_lines
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import Interner
from profviewer.model.profile import Meta, Profile
from profviewer.model.table import Ints, renumber
from profviewer.system.progress import Progress

_COUNT = re.compile(r"[-+]?(?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]{1,2})?")
_COMMENT = re.compile(r"(?:#+|//)(?:\s|$)")
# In prose and code, a space or nothing follows a semicolon. A frame may keep a wider indentation.
_JOINED = re.compile(r"\S;(?:\t++| {4,}+)?[^\s;]")
_LETTER = re.compile(r"[^\W\d]")
_LONE_FRAME = re.compile(r"[^\s,=]*+(?: \([^()]*+\))?")

# Parts of names that hold semicolons. The text has a line per stack.
_WITHIN_NAME = re.compile(
    r";[^;\[\]\n]{1,80}+\]"  # the length of a Rust array: [u8; 32]
    r"|(?<![^;\s>])L[\w$]++(?:;(?=::)|[/.][\w$/.]++;(?=::|\.[\w<]))"  # a JVM class: La/B;::run
    # A JVM method's descriptor: (La/B;I)La/C;
    r"|\((?:[\[BCDFIJSZ]|L[\w$/.]++;)*+\)(?:\[*+L[\w$/.]++;(?=[;\n]|_\[))?"
)
# What a split within one of those leaves.
_FRAGMENT = re.compile(r"\n(?:::|\.|[^\[\]\n]*+\])|[()][\[BCDFIJSZ]*+L[\w$/.]++\n")
_HELD = "\r"  # stands for such a semicolon; no line holds one
_STACK, _OTHER, _IGNORED = range(3)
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
        is_ambiguous = stack and LOCAL_COUNT.fullmatch(count) and _JOINED.search(stack[0])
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
    paths = _split(lines.stacks, progress)
    if _FRAGMENT.search("\n".join(["", *paths.texts, ""])):
        paths = _split(list(map(_with_names_held, lines.stacks)), progress)
    stacks, stack = paths.stacks(lambda text: paths.frame(text.replace(_HELD, ";").strip()))
    counts = np.array(lines.counts, np.float64)[row]
    samples = listed.laid_out(stack[row], counts, listed.unstated(counts))
    skipped = int((lines.kinds == _OTHER)[line].sum())
    return listed.listed_profile(
        paths.builder,
        [listed.only_thread(samples)],
        Meta(product="Folded stacks"),
        format="collapsed",
        stacks=stacks,
        warnings=skipped_lines(skipped, "".join(lines.others[:1]), "a stack and a count"),
    )


def _distinct_lines(data: bytes, progress: Progress) -> tuple[list[str], Ints]:
    """Some tools write a line per sample, so most lines can be repeats."""
    texts: Interner[str] = Interner()
    chunks = chunks_of_lines(data, progress)
    parts = [texts.number_all(list(filter(None, lines))) for lines in chunks]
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


def _split(stacks: list[str], progress: Progress) -> listed.StackList:
    paths = listed.StackList()
    for at in range(0, len(stacks), _BATCH):
        progress("Reading stacks", at / len(stacks))
        batch = stacks[at : at + _BATCH]
        paths.add_all(";".join(batch).split(";"), [stack.count(";") + 1 for stack in batch])
    return paths


def _with_names_held(stack: str) -> str:
    return _WITHIN_NAME.sub(lambda match: match[0].replace(";", _HELD), stack + "\n")[:-1]
