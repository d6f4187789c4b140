"""The commands of a comparison's page, in the order of the Profile menu."""

from __future__ import annotations

from PySide6.QtWidgets import QApplication

from profviewer.diff.causes.ranking import explain
from profviewer.gui.commands.command import Command, CommandList, MenuEntry
from profviewer.gui.compare.page import ComparePage
from profviewer.gui.page.page import my_code_command, view_commands
from profviewer.gui.panes.registry import COMPARISON_PANES
from profviewer.report.causes import write_causes
from profviewer.report.comparison_pages import write_difference
from profviewer.report.page import TextPage
from profviewer.system.progress import Progress


def _invert(page: ComparePage) -> None:
    if page.views.name in ("changes", "why"):
        page.show_view("inverted")
    else:
        page.controller.update(invert=not page.controller.query.invert)


def _toggle_share(page: ComparePage) -> None:
    scope = page.compare.scope
    page.compare.set_scope(scope.replace(share=not scope.share))


def _copy(page: ComparePage) -> None:
    comparison, answer = page.compare.comparison, page.compare.answer
    only_changed = page.compare.only_changed_code

    def write(progress: Progress) -> str:
        text, difference = TextPage(), answer.difference
        write_difference(text, comparison, difference, changed_code=only_changed)
        found = answer.explanation or explain(comparison, difference, progress)
        write_causes(text, difference, found)
        return text.text()

    page.copying.start(write, QApplication.clipboard().setText)


def _toggle_changed_code(page: ComparePage) -> None:
    page.show_view("changes")
    page.changed_code.toggle()


COMPARISON_COMMANDS: list[MenuEntry[[ComparePage]]] = [
    *view_commands(COMPARISON_PANES),
    Command("Swap Sides", "x", lambda page: page.compare.swap()),
    Command("Next Change", "n", lambda page: page.compare.step_change(1)),
    Command("Previous Change", "N", lambda page: page.compare.step_change(-1)),
    Command("Next Compilation", "]", lambda page: page.code.choices.step(1)),
    Command("Previous Compilation", "[", lambda page: page.code.choices.step(-1)),
    my_code_command(),
    Command("Invert", "i", _invert),
    Command("Search", "/", ComparePage.focus_filter),
    Command("Source and Assembly", "Ctrl+J", lambda page: page.code.toggle()),
    Command("Absolute or Share of Total", "", _toggle_share),
    Command(
        "Only Changed Code",
        "",
        _toggle_changed_code,
        checked=lambda page: page.compare.only_changed_code,
    ),
    Command("Threads…", "", lambda page: page.header.choose_threads()),
    CommandList("", lambda page: page.pane.commands()),
    Command("Copy the Comparison", "Ctrl+Shift+C", _copy),
]
