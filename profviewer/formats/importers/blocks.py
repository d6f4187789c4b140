"""Stacks printed a frame to a line, innermost first, with a count below: DTrace's and BCC's way."""

from __future__ import annotations

import re
from collections.abc import Iterator

from profviewer.errors import ProfileError
from profviewer.formats.importers.notes import skipped_lines
from profviewer.formats.importers.text import each_line, whole_count
from profviewer.system.progress import Progress

_DISTRIBUTION = re.compile(r"\s*+value +-+ Distribution")


class Blocks:
    """Yields the indented lines above each count, and that count."""

    def __init__(
        self, data: bytes, progress: Progress, chatter: str, last_line: str = "(?!)"
    ) -> None:
        """`chatter` matches the tool's own messages, `last_line` a `key` and `count` on a line."""
        self._lines = each_line(data, progress)
        self._chatter, self._last_line = re.compile(chatter), re.compile(last_line)
        self._skipped: list[str] = []

    def __iter__(self) -> Iterator[tuple[list[str], int]]:
        block: list[str] = []
        found = False
        for line in self._lines:
            if not (text := line.lstrip()):
                continue
            if text[0].isdigit() and (count := whole_count(text)) is not None:
                yield block, count
                block, found = [], True
            elif self._chatter.match(line):
                continue
            elif text == line and "`" not in line:
                self._skipped.append(line)
            elif text.startswith("value") and _DISTRIBUTION.match(line):
                raise ProfileError(
                    "its stacks have histograms, not counts. Aggregate with count() or sum()"
                )
            elif text[-1].isdigit() and (last := self._last_line.fullmatch(line)):
                if block:
                    yield [*block, last["key"]], int(last["count"])
                    block, found = [], True
                else:
                    self._skipped.append(line)
            else:
                block.append(line)
        self._skipped += block
        if not found:
            raise ProfileError("it holds no stack with a count below it")

    def warnings(self) -> tuple[str, ...]:
        skipped = self._skipped
        return skipped_lines(len(skipped), "".join(skipped[:1]), "in a stack with a count")
