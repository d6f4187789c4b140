"""The aligned source and assembly of the functions that changed."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from profviewer.diff.causes.ranking import Explanation
from profviewer.diff.code.aligned import Aligned
from profviewer.diff.code.function import FunctionCode
from profviewer.diff.comparison import Comparison
from profviewer.diff.difference import Difference
from profviewer.diff.stats.verdicts import Verdict
from profviewer.model.table import NONE
from profviewer.report import summary
from profviewer.report.aligned_words import caveats, pair_label, problem_of
from profviewer.report.html.listing import HtmlListing
from profviewer.report.html.markup import Markup, element, joined
from profviewer.report.html.page import LONGEST_NAME, anchor, ink
from profviewer.symbols.sources.recorded import file_name
from profviewer.system.progress import Progress
from profviewer.text import counted, cut_end, short_name

MOST_FUNCTIONS, MOST_COMPILATIONS = 10, 2
_LEADING_CAUSES = 3
_OPEN_AT_FIRST = 2
_LONGEST_CAVEAT = 1000
_KEY = (
    ("~ − + changed, removed, added", "key edited"),
    ("≈ other registers or indentation", ""),
    ("↕ moved", ""),
    ("▲ ▼ cost changed beyond noise", ""),
    ("Weights are means per run, and hold what a row calls", ""),
)


def changed_functions(difference: Difference, found: Explanation, first: int | None) -> list[int]:
    """Where the likeliest causes lie, then what got slower or faster, by the size of its change."""
    judgement, changed = difference.judgement, difference.changed()
    changed = changed[judgement.verdict[changed] != Verdict.MOVED]
    by_size = sorted(changed.tolist(), key=lambda func: -abs(judgement.rows.delta[func]))
    causes = [c for c in found.causes[:_LEADING_CAUSES] if c.funcs or not found.has_change]
    funcs = [first, *(cause.subject for cause in causes), *by_size, *judgement.diffuse.tolist()]
    return [func for func in dict.fromkeys(funcs) if func is not None and func != NONE]


class CodeSection:
    """Functions that are inlined into one host share its assembly, where that shows them all."""

    def __init__(self, comparison: Comparison, difference: Difference) -> None:
        self._comparison, self._difference = comparison, difference
        self._tables: dict[Hashable, list[tuple[int, HtmlListing]]] = {}

    def markup(self, funcs: Sequence[int], progress: Progress) -> Markup:
        if not funcs:
            return joined()
        key = (element("span", text, class_=style) for text, style in _KEY)
        parts = [element("h2", "Code"), element("p", *key, class_="legend")]
        for rank, func in enumerate(funcs[:MOST_FUNCTIONS]):
            progress("Aligning code", rank / MOST_FUNCTIONS)
            code = FunctionCode(self._comparison, self._difference, func)
            inside = self._summary(func), *self._source(code), *self._assembly(code)
            is_open = "open" * (rank < _OPEN_AT_FIRST)
            parts.append(element("details", *inside, id=anchor(func), open=is_open))
        if more := len(funcs[MOST_FUNCTIONS:]):
            parts.append(_aside(f"The code of {counted(more, 'more function')} is left out."))
        return joined(*parts)

    def _name(self, func: int) -> str:
        return cut_end(short_name(self._difference.view.profile.func_name(func), 70), LONGEST_NAME)

    def _summary(self, func: int) -> Markup:
        difference, rows = self._difference, self._difference.judgement.rows
        verdict = Verdict(difference.judgement.verdict.item(func))
        label = "" if verdict == Verdict.SAME else summary.VERDICT_LABELS[verdict]
        base, new, facts = rows.base.item(func), rows.new.item(func), []
        if base or new:
            ends = (summary.figure(each, difference.unit).replace("—", "0") for each in (base, new))
            facts.append(f"{' → '.join(ends)} {difference.unit} self")
        facts += filter(None, [cut_end(summary.remark(difference, func), LONGEST_NAME)])
        return element(
            "summary",
            element("b", self._name(func)),
            element("span", label, class_=ink(label)) if label else "",
            element("span", " · ".join(facts), class_="dim"),
        )

    def _source(self, code: FunctionCode) -> Iterator[Markup]:
        source = code.source
        files = (
            file_name(side.listing.file) for side in source.sides if side and side.listing.file
        )
        yield from _heading("Source", " → ".join(dict.fromkeys(files)), source, code)
        if _has_rows(source):
            yield HtmlListing(source, self._difference.unit).markup()

    def _assembly(self, code: FunctionCode) -> Iterator[Markup]:
        for index, pair in enumerate(code.compilations[:MOST_COMPILATIONS]):
            aligned = code.assembly(index)
            yield from _heading("Assembly", pair_label(pair), aligned, code)
            if not _has_rows(aligned):
                continue
            table = HtmlListing(aligned, self._difference.unit)
            key = tuple(c and (c.compilation.lib, c.compilation.address) for c in pair)
            earlier = self._tables.setdefault(key, [])
            other = next((func for func, each in earlier if each.shows_all_of(table)), None)
            if other is None:
                earlier.append((code.func, table))
                yield table.markup()
            else:
                link = element("a", self._name(other), href=f"#{anchor(other)}")
                yield _aside("It is shown under ", link, ".")
        if more := len(code.compilations[MOST_COMPILATIONS:]):
            yield _aside(f"Left out: {counted(more, 'more machine function')} with this code.")


def _heading(title: str, where: str, aligned: Aligned[Any], code: FunctionCode) -> Iterator[Markup]:
    yield element("h3", title, element("span", cut_end(where, LONGEST_NAME), class_="dim"))
    if text := caveats(aligned, [len(runs) for runs in code.runs]).text:
        yield _aside(cut_end(text, _LONGEST_CAVEAT))


def _has_rows(aligned: Aligned[Any]) -> bool:
    """Weights without any text say no more than the table of functions."""
    return len(aligned) > 0 and any(s and not problem_of(s.listing) for s in aligned.sides)


def _aside(*children: str) -> Markup:
    return element("p", *children, class_="dim")
