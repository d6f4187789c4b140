"""All that the code pane shows for one function. Imports no Qt."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from profviewer.analysis.beside.figures import Figure, WeighedFigure
from profviewer.analysis.query import FuncKey, Query
from profviewer.analysis.view import View
from profviewer.frozen import frozen
from profviewer.gui.panes.code.highlight import Highlighter
from profviewer.gui.panes.code.lanes import ArrowLanes
from profviewer.gui.panes.code.rows_by_line import RowsByLine
from profviewer.gui.settings.store import settings
from profviewer.workspace.code.listings import (
    AssemblyListing,
    Compilation,
    SourceListing,
)

SYNTAX_SETTING = "code.syntax"


@frozen()
class CodeRequest:
    """Which function to show, and which of its compilations and files."""

    func: FuncKey
    compilation: Compilation | None = None  # None for the hottest
    is_unsampled: bool = False  # the compilation is a callee that the profile does not know
    files: tuple[str, ...] = ()  # to show in place of the function's: the first that is found


@frozen(eq=False)
class Assembly:
    """One compilation's listing, with what is drawn beside it."""

    listing: AssemblyListing
    choices: Sequence[Compilation]
    hints: Mapping[int, str]
    lanes: ArrowLanes
    rows_of_line: RowsByLine
    folds: Sequence[range]


@frozen(eq=False)
class CodeContent:
    """The answer to a CodeRequest."""

    wanted: CodeRequest
    view: View
    source: SourceListing
    text: Highlighter
    assembly: Assembly | None
    missing_self: float  # the self weight of the whole lib, if its binary is missing
    shares_lines: bool = False  # the whole file's weights differ from the function's own
    beside_source: Sequence[WeighedFigure] = ()
    beside_assembly: Sequence[WeighedFigure] = ()


@frozen(eq=False)
class FirstListing:
    """A CodeContent from another process: what it answers, and its fields but for the view."""

    question: tuple[Query, int, CodeRequest, str]  # with the node and the syntax
    parts: dict[str, Any]

    def content(self, view: View, figures: Sequence[Figure]) -> CodeContent:
        content = CodeContent(view=view, **self.parts)
        if not figures:
            return content
        from profviewer.workspace.code.beside import assembly_figures, source_figures

        funcs, assembly = view.funcs.find(content.wanted.func), content.assembly
        return dataclasses.replace(
            content,
            beside_source=source_figures(figures, content.source, funcs),
            beside_assembly=assembly_figures(figures, assembly.listing) if assembly else (),
        )


def stored_syntax() -> str:
    return "att" if settings().get(SYNTAX_SETTING, "intel") == "att" else "intel"


def is_same(first: Compilation, second: Compilation) -> bool:
    """Compare without the weights, and without row numbers, which symbolication changes."""
    return (first.lib.key, first.address) == (second.lib.key, second.address)
