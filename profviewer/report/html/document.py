"""The whole page. Its policy lets it load nothing, and run only our own style sheet and script."""

from __future__ import annotations

import base64
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from profviewer.diff.causes.ranking import explain
from profviewer.diff.comparison import Comparison
from profviewer.diff.difference import Difference
from profviewer.diff.run_warnings import merged_warnings
from profviewer.frozen import frozen
from profviewer.report.causes import write_causes
from profviewer.report.comparison_pages import write_difference
from profviewer.report.html.code import MOST_FUNCTIONS, CodeSection, changed_functions
from profviewer.report.html.flame import flame_section
from profviewer.report.html.markup import Markup, element, joined
from profviewer.report.html.page import LONGEST_NAME, HtmlPage
from profviewer.report.html.scope import scope_facts
from profviewer.system.paths import resource_path
from profviewer.system.progress import SILENT, Progress
from profviewer.system.storage import atomic_write, refuse_input
from profviewer.text import counted, cut_end
from profviewer.version import __version__

MOST_LISTED = 200
_MOST_WARNINGS = 10


@frozen()
class HtmlReport:
    """A comparison to hand over. Making the page reads code, so do it on a worker."""

    comparison: Comparison
    difference: Difference
    in_language: Difference | None = None  # the same by an interpreted program's own functions
    func: int | None = None  # its code comes first, changed or not
    limit: int | None = None  # of the table of functions, as `write_difference` takes it
    changed_code: bool = False

    def save(self, path: Path, progress: Progress = SILENT) -> None:
        if os.path.exists(path):
            refuse_input(path, self.comparison.inputs())
        text = self.text(progress)
        with atomic_write(path) as file:
            file.write(text.encode())

    def text(self, progress: Progress = SILENT) -> str:
        comparison, subject = self.comparison, self.in_language or self.difference
        progress("Looking for causes")
        found = explain(comparison, subject, progress)
        funcs = changed_functions(subject, found, self.func)
        verdicts, why = HtmlPage(funcs[:MOST_FUNCTIONS]), HtmlPage()
        self._write_verdicts(verdicts, self.difference)
        if self.in_language:
            verdicts.heading(f"By {comparison.hidden_language} function")
            self._write_verdicts(verdicts, self.in_language)
        write_causes(why, subject, found)
        progress("Drawing the flame graph")
        sections = {
            "Verdicts": joined(verdicts.text(), self._warnings()),
            "Why": why.text(),
            "Flame graph": flame_section(subject, progress),
            "Code": CodeSection(comparison, subject).markup(funcs, progress),
        }
        title = " → ".join(comparison.titles[:: -1 if subject.scope.swapped else 1])
        facts = list(scope_facts(comparison, self.difference))
        facts += [("Listed", "only functions whose code changed")] * self.changed_code
        return _document(
            title,
            _definitions(facts),
            {name: content for name, content in sections.items() if content},
        )

    def _write_verdicts(self, page: HtmlPage, difference: Difference) -> None:
        limit = self.limit
        if limit is None and len(difference.changed()) > MOST_LISTED:
            limit = MOST_LISTED
        write_difference(page, self.comparison, difference, limit, changed_code=self.changed_code)

    def _warnings(self) -> Markup:
        warnings = merged_warnings((run.name, run.warnings) for run in self.comparison.runs)
        facts = [("Warning", text) for text in warnings[:_MOST_WARNINGS]]
        if more := len(warnings[_MOST_WARNINGS:]):
            facts.append(("Left out", counted(more, "more warning")))
        return _definitions(facts)


def _definitions(facts: Sequence[tuple[str, str]]) -> Markup:
    rows = (joined(element("dt", k), element("dd", cut_end(v, 2 * LONGEST_NAME))) for k, v in facts)
    return element("dl", *rows) if facts else joined()


def _document(title: str, facts: Markup, sections: dict[str, Markup]) -> str:
    style, script = (
        Markup(resource_path("report", name).read_text(encoding="utf-8"))
        for name in ("page.css", "page.js")
    )
    policy = (
        f"default-src 'none'; style-src {_hash_of(style)}; script-src {_hash_of(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=policy),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", title),
        element("style", style),
    )
    ids = {name: name.lower().replace(" ", "-") for name in sections}
    links = (element("a", name, href=f"#{ids[name]}") for name in sections)
    body = element(
        "body",
        element("header", element("h1", title), element("nav", *links), facts),
        element("main", *(element("section", c, id=ids[name]) for name, c in sections.items())),
        element("footer", f"Made by profviewer {__version__}"),
        element("script", script),
    )
    return f"<!DOCTYPE html>\n{element('html', head, body, lang='en')}\n"


def _hash_of(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
