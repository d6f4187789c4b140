"""The tab of a comparison: its progress, its failure, or its page."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from profviewer.diff.comparison import Comparison
from profviewer.diff.opening import open_comparison
from profviewer.diff.saved.choices import Choices
from profviewer.diff.saved.reading import Saved, open_saved
from profviewer.diff.titles import side_titles
from profviewer.errors import ProfileError
from profviewer.gui.compare.carried import CarriedView
from profviewer.gui.compare.commands import COMPARISON_COMMANDS
from profviewer.gui.compare.controller import RankedDifference
from profviewer.gui.compare.page import ComparePage
from profviewer.gui.page.messages import FailureMessage, Message
from profviewer.gui.page.tab import Tab
from profviewer.gui.start.launch import STDIN
from profviewer.gui.start.request import stamp_of
from profviewer.report.comparison import select
from profviewer.system.progress import Progress
from profviewer.workspace.filters import Filters
from profviewer.workspace.loading import PendingLoad
from profviewer.workspace.options import OpenOptions


class CompareTab(Tab):
    """The tab that compares the runs of two builds."""

    page: ComparePage | None

    def __init__(
        self,
        base: Sequence[Path],
        new: Sequence[Path],
        options: OpenOptions,
        parent: QWidget | None = None,
        *,
        filters: Filters | None = None,
        started: Sequence[PendingLoad] = (),
        title: str = "",
    ) -> None:
        super().__init__(title or " vs ".join(side_titles([base[:1], new[:1]])), parent)
        self._sides, self._options, self._filters = (base, new), options, filters
        self._carried: CarriedView | None = None
        self.page_shown.connect(self._restore)
        self._compare(started)

    def reload(self) -> None:
        if self.page is not None:
            if STDIN in (*self._sides[0], *self._sides[1]):
                self.banner.say("One profile came through a pipe, which cannot be read again.")
                return
            self._carried = CarriedView.of(self.page)
        self.stop_loading()
        self._compare()

    def explain(self, error: ProfileError) -> Message:
        # The fault may be in the command line's filters, which the window cannot correct.
        self._filters = None
        buttons = [("Try Again", self.reload)]
        return FailureMessage("The profiles could not be compared", str(error), buttons)

    def _compare(self, started: Sequence[PendingLoad] = ()) -> None:
        opener = partial(self._open, started)
        self.load(partial(_judge, opener, self._filters, self._carried), self._make_page)

    def _restore(self) -> None:
        if self._carried and self.page:
            self._carried.show_in(self.page)

    def _open(self, started: Sequence[PendingLoad], progress: Progress) -> Saved:
        return Saved(open_comparison(*self._sides, self._options, progress, started), Choices())

    def _make_page(self, opened: tuple[Comparison, RankedDifference]) -> ComparePage:
        page = ComparePage(*opened, self._carried.selection if self._carried else None, self)
        page.set_commands(COMPARISON_COMMANDS)
        page.reload_requested.connect(self.reload)
        return page


class SavedComparisonTab(CompareTab):
    """The tab of a `.pvcmp`."""

    def __init__(
        self, path: Path, options: OpenOptions, parent: QWidget, *, filters: Filters | None = None
    ) -> None:
        self.path, self._stamp = path, stamp_of(path)
        super().__init__([path], [path], options, parent, filters=filters, title=path.name)

    def reload_if_stale(self) -> None:
        if stamp_of(self.path) != self._stamp:
            self.reload()

    def _open(self, started: Sequence[PendingLoad], progress: Progress) -> Saved:
        self._stamp = stamp_of(self.path)
        return open_saved(self.path, self._options, progress)


def _judge(
    opener: Callable[[Progress], Saved],
    filters: Filters | None,
    carried: CarriedView | None,
    progress: Progress,
) -> tuple[Comparison, RankedDifference]:
    comparison, saved = opener(progress)
    try:
        progress("Comparing")
        if filters is None and comparison.hidden_language and not saved.to_json():
            filters = Filters(only="js")
        chosen = Choices(filters or Filters()).over(saved)
        asked = carried.select(comparison) if carried else select(comparison, **vars(chosen))
        answer = RankedDifference.of(comparison.difference(*asked))
        answer = answer.explained(comparison, progress)
        _ = comparison.pairs, [engine.full_range for engine in comparison.engines]
        progress.check()
    except BaseException:
        comparison.close()
        raise
    return comparison, answer
