"""The third form of a page, beside text and Markdown."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from profviewer.report.html.markup import Markup, element, joined
from profviewer.report.page import Cells, TextPage
from profviewer.text import cut_end

LONGEST_NAME = 500
_LONGEST_TEXT = 2000
_INKS = {"▲": "slower", "▼": "faster", "↔": "moved"}
_DIFF_LINES = {"-": "removed", "+": "added"}


def anchor(func: int) -> str:
    return f"code-{func}"


def ink(text: str) -> str:
    """The class that colours a verdict or a flagged change."""
    return _INKS.get(text[:1], "")


class HtmlPage(TextPage):
    """`linked` has the functions whose code is on the page."""

    def __init__(self, linked: Collection[int] = ()) -> None:
        super().__init__()
        self._linked = linked

    def text(self) -> Markup:
        return joined(*self.lines)

    def gap(self) -> None:
        """The style sheet sets the gaps."""

    def heading(self, text: str) -> None:
        self.lines.append(element("h2", *_phrases(text)))

    def paragraph(self, text: str) -> None:
        self.lines.append(element("p", *_phrases(text)))

    def detail(self, text: str) -> None:
        self.lines.append(element("p", cut_end(text, _LONGEST_TEXT), class_="detail"))

    def diff(self, lines: Sequence[str]) -> None:
        rows = (element("span", line, class_=_DIFF_LINES.get(line[:1], "")) for line in lines)
        self.lines.append(element("pre", *rows))

    def omitted(self, count: int) -> None:
        if count > 0:
            self.lines.append(element("p", f"… and {count:,} more, left out", class_="dim"))

    def function(self, func: int, name: str, short: str, remark: str) -> str:
        tag, target = ("a", f"#{anchor(func)}") if func in self._linked else ("span", "")
        name, short, remark = (cut_end(text, LONGEST_NAME) for text in (name, short, remark))
        return joined(
            element(tag, short, href=target, title=name * (name != short)),
            element("small", f" {remark}") if remark else "",
        )

    def table(self, rows: Cells, align: str) -> None:
        # A reader of a wide table looks for the name first.
        order = [len(align) - 1, *range(len(align) - 1)]

        def row(tag: str, cells: Sequence[str]) -> Markup:
            shown = (element(tag, cells[at], class_="n" * (align[at] == ">")) for at in order)
            return element("tr", *shown, class_="".join(map(ink, cells[:-1])))

        header, *body = rows
        parts = element("thead", row("th", header)), element("tbody", *(row("td", r) for r in body))
        self.lines.append(element("div", element("table", *parts, class_="figures"), class_="wide"))

    listing = table


def _phrases(text: str) -> list[Markup]:
    """A terminal sets phrases apart by three spaces."""
    return [element("span", f"{each} ") for each in cut_end(text, _LONGEST_TEXT).split("   ")]
