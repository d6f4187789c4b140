"""The public Python API. Each answer is the object that the command of its name prints as JSON.

Keyword arguments called `filters` are the fields of `workspace.filters.Filters`.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from profviewer.analysis.view import View
from profviewer.diff.comparison import Comparison
from profviewer.diff.saved.choices import Choices
from profviewer.diff.saved.reading import open_saved
from profviewer.errors import ProfileError
from profviewer.formats.options import ReadOptions
from profviewer.report.code import (
    describe_assembly,
    describe_source,
    function_assembly,
    function_source,
)
from profviewer.report.comparison import diff_report, select
from profviewer.report.info import info_report
from profviewer.report.markers import markers_report, on_default_threads
from profviewer.report.page import Report
from profviewer.report.top import top_report
from profviewer.report.tree import listed_tree, tree_report
from profviewer.symbols.base import SymbolOptions
from profviewer.workspace.filters import Filters
from profviewer.workspace.opening import open_session
from profviewer.workspace.options import OpenOptions
from profviewer.workspace.session import Session

StrPath = str | os.PathLike[str]


class OpenProfile:
    """What `load` returns. Close it, or use it in a `with` block, to release its binaries."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def warnings(self) -> list[str]:
        """What the reader skipped or repaired."""
        return self._session.warnings

    def info(self) -> Report:
        return info_report(self._session)

    def top(self, *, limit: int | None = None, **filters: Any) -> Report:
        with self._view(filters) as view:
            return top_report(view, limit or None)

    def tree(
        self,
        *,
        invert: bool = False,
        depth: int | None = None,
        limit: int | None = None,
        **filters: Any,
    ) -> Report:
        with self._view(filters) as view:
            return tree_report(view, *listed_tree(view, invert, depth, limit))

    def source(self, function: str, **filters: Any) -> Report:
        with self._view(filters, all_threads=True) as view:
            funcs = Filters(**filters).functions(view, function)
            return describe_source(view, funcs, function_source(self._session, view, funcs), None)

    def asm(self, function: str, **filters: Any) -> Report:
        with self._view(filters, all_threads=True) as view:
            funcs = Filters(**filters).functions(view, function)
            return describe_assembly(
                view, funcs, function_assembly(self._session, view, funcs), None
            )

    def markers(self, *, limit: int | None = None, **filters: Any) -> Report:
        with self._view(filters) as view:
            named = filters.get("thread") not in (None, [], ())
            return markers_report(view if named else on_default_threads(view), limit or None)

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextlib.contextmanager
    def _view(self, filters: dict[str, Any], *, all_threads: bool = False) -> Iterator[View]:
        session = self._session
        try:
            yield session.view(Filters(**filters).query(session.engine, all_threads=all_threads))
        except ProfileError as error:
            raise ProfileError(f"{session.name}: {error}") from error


Runs = StrPath | OpenProfile | Sequence[StrPath | OpenProfile]


def load(
    path: StrPath,
    *,
    symbols: StrPath | Sequence[StrPath] = (),
    sources: StrPath | Sequence[StrPath] = (),
    symbolicate: bool = True,
    cache: bool = True,
    member: str | None = None,
    sample_type: str | None = None,
) -> OpenProfile:
    """Open a profile of any format that we read, and find its symbols. Never uses the network."""
    symbol_dirs, source_dirs = (
        tuple(Path(p).absolute() for p in _listed(d)) for d in (symbols, sources)
    )
    options = OpenOptions(
        ReadOptions(member=member, sample_type=sample_type),
        SymbolOptions(symbol_dirs=symbol_dirs, source_dirs=source_dirs, use_cache=cache),
        symbolicate,
    )
    return OpenProfile(open_session(Path(path), options))


def compare(
    base: Runs,
    new: Runs | None = None,
    *,
    function: str | None = None,
    share: bool = False,
    drift: float | None = None,
    limit: int | None = None,
    **filters: Any,
) -> Report:
    """Compare two builds, as `profviewer diff` does. Each side is one run or a list of runs.

    Without `new`, `base` is a saved comparison, whose options hold wherever none is given.
    """
    chosen = Choices(Filters(**filters), share=share, drift=drift)
    with contextlib.ExitStack() as opened:
        if new is not None:
            comparison = _comparison(base, new, opened)
        elif isinstance(base, str | os.PathLike):
            comparison, saved = open_saved(Path(base), OpenOptions())
            opened.callback(comparison.close)
            chosen = chosen.over(saved)
        else:
            raise ProfileError("give two sides to compare, or the path of one .pvcmp")
        difference = comparison.difference(*select(comparison, **vars(chosen)))
        return diff_report(comparison, difference, limit or None, function)


def _comparison(base: Runs, new: Runs, opened: contextlib.ExitStack) -> Comparison:
    base_runs, new_runs = (
        [
            (run if isinstance(run, OpenProfile) else opened.enter_context(load(run)))._session
            for run in _listed(side)
        ]
        for side in (base, new)
    )
    if not (base_runs and new_runs):
        raise ProfileError("a comparison needs at least one profile on each side")
    comparison = Comparison(base_runs, new_runs)
    opened.callback(comparison.session.close)
    return comparison


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | os.PathLike | OpenProfile) else list(value)
