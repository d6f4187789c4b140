"""The tab of a comparison: its progress, its failure, or its page."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication, QWidget

from profviewer.analysis.selection import Selection
from profviewer.diff.comparison import Comparison
from profviewer.diff.opening import open_comparison
from profviewer.diff.titles import side_titles
from profviewer.errors import ProfileError
from profviewer.gui.compare.controller import Answer
from profviewer.gui.compare.page import ComparePage
from profviewer.gui.profile.states import Buttons, Failure, Loading, Tab
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.runtime.memory import release_soon
from profviewer.gui.runtime.pacing import paint_later, when_drawn
from profviewer.report.comparison import select
from profviewer.system.progress import Progress
from profviewer.workspace.filters import Filters
from profviewer.workspace.loading import PendingLoad
from profviewer.workspace.options import OpenOptions


class CompareTab(Tab):
    def __init__(
        self,
        base: Sequence[Path],
        new: Sequence[Path],
        options: OpenOptions,
        parent: QWidget | None = None,
        *,
        filters: Filters | None = None,
        started: Sequence[PendingLoad] = (),
    ) -> None:
        super().__init__(parent)
        self.page: ComparePage | None = None
        self._unbuilt: ComparePage | None = None
        self._sides, self._options, self._filters = (base, new), options, filters
        self._failure: str | None = None
        self._selection: Selection | None = None
        self._job = Job(self)
        self._job.failed.connect(self._show_failure)
        self.setWindowTitle(" vs ".join(side_titles([base[:1], new[:1]])))
        self._load(started)

    @property
    def error(self) -> str | None:
        return self._failure or (self.page.error if self.page else None)

    def reload(self) -> None:
        if self.page is not None:
            if Path("-") in (*self._sides[0], *self._sides[1]):
                self.page.banner.say("One profile came through a pipe, which cannot be read again.")
                return
            self._selection = self.page.controller.selection
        self._let_go()
        self._load()

    def show_view(self, name: str) -> None:
        self._loaded_page().show_view(name)

    def select_function(self, name: str) -> None:
        self._loaded_page().select_function(name)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._let_go()
        super().closeEvent(event)

    def _loaded_page(self) -> ComparePage:
        if self.page is None:
            raise ProfileError("the comparison is not open")
        return self.page

    def _load(self, started: Sequence[PendingLoad] = ()) -> None:
        self._failure = None
        state = Loading(self.windowTitle(), self.close_requested.emit)
        self._job.progressed.connect(state.show_progress)
        self.set_body(state)
        work = partial(_open, *self._sides, self._options, self._filters, started)
        self._job.start(work, self._show)

    def _show(self, opened: tuple[Comparison, Answer]) -> None:
        self._unbuilt = page = ComparePage(*opened, self._selection, self)
        self._job.step_through(page.build(), partial(self._show_page, page))

    def _show_page(self, page: ComparePage) -> None:
        self.page, self._unbuilt = page, None
        page.code.located.connect(self.reload)
        paint_later(self)
        self.set_body(page)
        if page.compare.is_big:
            when_drawn(page, page.start)
        runs = page.compare.comparison.runs
        warnings = [f"{run.name}: {text}" for run in runs for text in run.profile.warnings]
        if warnings:
            self.page.banner.say(" ".join(warnings))

    def _show_failure(self, error: ProfileError) -> None:
        self._failure, self._filters = str(error), None
        copy = partial(QApplication.clipboard().setText, self._failure)
        buttons: Buttons = [("Try Again", self.reload), ("Copy Details", copy)]
        failure = Failure("The comparison", self._failure, buttons)
        failure.title.setText("The profiles could not be compared")
        self.set_body(failure)

    def _let_go(self) -> None:
        self._job.cancel()
        if (page := self.page or self._unbuilt) is not None:
            self.page = self._unbuilt = None
            page.hide()
            page.compare.close()
            # Closing waits for any lookup under way.
            threading.Thread(target=page.compare.comparison.close).start()
            release_soon()


def _open(
    base: Sequence[Path],
    new: Sequence[Path],
    options: OpenOptions,
    filters: Filters | None,
    started: Sequence[PendingLoad],
    progress: Progress,
) -> tuple[Comparison, Answer]:
    comparison = open_comparison(base, new, options, progress, started)
    try:
        progress("Comparing")
        answer = Answer.of(comparison.difference(*select(comparison, filters)))
        _ = comparison.pairs, [engine.full_range for engine in comparison.engines]
        progress.check()
    except BaseException:
        comparison.close()
        raise
    return comparison, answer
