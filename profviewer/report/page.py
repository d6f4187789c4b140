"""The forms of an answer: a JSON object, or a page of text or Markdown. See also `html`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

from profviewer.system.patterns import lazy_pattern
from profviewer.text import aligned_lines, markdown_text, printable

Report = dict[str, Any]
"""An answer as its JSON and the Python API give it."""

Cells = Iterable[Sequence[str]]
"""A table's rows, its header first."""

# JSON allows these raw, but a terminal would obey them.
_C1_CONTROLS = lazy_pattern("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def json_text(value: Any) -> str:
    from profviewer.system.json_text import json_bytes

    text = json_bytes(value).decode()
    return _C1_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def omitted_note(count: int) -> str:
    return f"… {count:,} more (--limit 0 prints all)"


class TextPage:
    """Collects lines. Whatever it is given stays text."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def text(self) -> str:
        return "\n".join(self.lines).strip("\n") + "\n"

    def gap(self) -> None:
        if self.lines and self.lines[-1]:
            self.lines.append("")

    def heading(self, text: str) -> None:
        self.gap()
        self.paragraph(text)

    def paragraph(self, text: str) -> None:
        self.lines.append(printable(text))

    def detail(self, text: str) -> None:
        """A sentence that belongs to the paragraph before it."""
        self.lines.append(f"    {printable(text)}")

    def diff(self, lines: Sequence[str]) -> None:
        for line in lines:
            self.detail(line)

    def omitted(self, count: int) -> None:
        if count > 0:
            self.paragraph(omitted_note(count))

    def function(self, func: int, name: str, short: str, remark: str) -> str:
        """Return a table's cell that names a function. A page with links can make it one."""
        return f"{short}  [{remark}]" if remark else short

    def table(self, rows: Cells, align: str) -> None:
        """The last column is the name. `align` has a `<` or `>` for each column."""
        self.gap()
        self.listing(rows, align)

    def listing(self, rows: Cells, align: str) -> None:
        self.lines += aligned_lines(rows, align)


class MarkdownPage(TextPage):
    """The same page, for a pull request."""

    def heading(self, text: str) -> None:
        self._block([f"### {markdown_text(text)}"])

    def paragraph(self, text: str) -> None:
        self._block([markdown_text(text)])

    def table(self, rows: Cells, align: str) -> None:
        # A reader of a wide table looks for the name first.
        order = [len(align) - 1, *range(len(align) - 1)]
        cells = [[markdown_text(row[at]) for at in order] for row in rows]
        cells.insert(1, ["---:" if align[at] == ">" else "---" for at in order])
        self._block([f"| {' | '.join(row)} |" for row in cells])

    def listing(self, rows: Cells, align: str) -> None:
        self._fenced(aligned_lines(rows, align))

    def detail(self, text: str) -> None:
        self.paragraph(text)

    def diff(self, lines: Sequence[str]) -> None:
        self._fenced(list(map(printable, lines)), "diff")

    def _fenced(self, lines: list[str], language: str = "") -> None:
        ticks = max((len(run) for line in lines for run in re.findall("`+", line)), default=0)
        fence = "`" * max(ticks + 1, 3)
        self._block([fence + language, *lines, fence])

    def _block(self, lines: list[str]) -> None:
        self.gap()
        self.lines += lines
