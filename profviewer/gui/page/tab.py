"""A tab of the window: it loads in the background, and then shows a page or a failure."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QWidget

from profviewer.errors import ProfileError
from profviewer.formats.options import ChoiceNeeded
from profviewer.gui.page.messages import Loading, Message
from profviewer.gui.page.page import Page
from profviewer.gui.runtime.jobs import Job, Stage
from profviewer.gui.runtime.memory import release_soon
from profviewer.gui.runtime.pacing import paint_when_filled
from profviewer.gui.runtime.plotting import plotting
from profviewer.gui.widgets.controls import Banner, column, discard
from profviewer.system.progress import Progress

T = TypeVar("T")
_SLOW_MS = 100  # a quicker load shows no progress, which would only flicker


class Tab(QWidget):
    """Shows one `body` at a time: the progress of `load`, then its page or what went wrong."""

    close_requested = Signal()
    page_shown = Signal()

    def __init__(self, name: str, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.name = name
        self.page: Page | None = None
        self.banner, self.body = Banner(), QWidget()
        self._layout = column(self, self.banner, self.body, stretch=self.body)
        self._unbuilt: Page | None = None
        self._failure: str | None = None
        self._job = Job(self)
        self._job.failed.connect(self._show_failure)
        self._job.progressed.connect(self._show_progress)
        self._phase: tuple[str, float | None] = ("", None)
        self._slow = QTimer(self, singleShot=True, interval=_SLOW_MS)
        self._slow.timeout.connect(self._show_loading)

    @property
    def error(self) -> str | None:
        """Why it could not load, or else why its page has no answer."""
        if self.page is not None and self.page.error:
            return self.full_message(self.page.error)
        return self._failure

    def reload(self) -> None:
        """Read the files again."""
        raise NotImplementedError

    def explain(self, error: ProfileError) -> Message:
        """Return what to show in place of a page that could not be loaded."""
        raise NotImplementedError

    def full_message(self, fault: str) -> str:
        """Return a fault of the page as the command line reports it."""
        return fault

    def load(self, work: Callable[[Progress], T], make_page: Callable[[T], Page]) -> None:
        """Run `work` on a worker, and show the page that `make_page` makes of its result.

        A page that is shown already stays until then, and also if the work fails. Any earlier
        load must have ended, or been stopped with `stop_loading`.
        """
        self._failure = None
        if self.page is None:
            self._phase = ("Reading", 0.0)
            self._set_body(QWidget())
            self._slow.start()
        else:
            buttons = [("Cancel", self.stop_loading)]
            self.banner.say(f"Reloading {self.name}…", buttons, warning=False)
        self._job.start(work, lambda result: self._build(make_page(result)))

    def stop_loading(self) -> None:
        self._job.cancel()
        self._slow.stop()
        self.banner.hide()
        if self._unbuilt is not None:
            self._unbuilt.stop()
            self._unbuilt.deleteLater()
        self._unbuilt = None

    def unload(self) -> None:
        """Stop loading, and stop the page."""
        self.stop_loading()
        self._stop_page()

    def show_view(self, name: str) -> None:
        self._loaded_page().show_view(name)

    def select_function(self, text: str) -> None:
        page = self._loaded_page()
        try:
            page.select_function(text)
        except ProfileError as error:
            raise ProfileError(self.full_message(str(error))) from error

    def closeEvent(self, event: QCloseEvent) -> None:
        self.unload()
        super().closeEvent(event)

    def _loaded_page(self) -> Page:
        if self.page is None:
            raise ProfileError(f"{self.name} is not open")
        return self.page

    def _show_loading(self) -> None:
        self._set_body(Loading(self.name, self.close_requested.emit))
        self._show_progress(*self._phase)
        plotting().load_soon()  # there is time for it now

    def _show_progress(self, phase: str, fraction: float | None) -> None:
        self._phase = phase, fraction
        if isinstance(self.body, Loading):
            self.body.show_progress(phase, fraction)

    def _build(self, page: Page) -> None:
        self._slow.stop()
        self._unbuilt = page
        self._job.step_through(page.build(), partial(self._show_page, page))

    def _show_page(self, page: Page) -> None:
        self._stop_page()
        self.banner.hide()
        self.page, self._unbuilt = page, None
        paint_when_filled(self)
        self._set_body(page)
        stage = Stage.DETAILS if page.is_big else Stage.TREE
        Job(page).when_quiet(stage, lambda: page.start() if page is self.page else None)
        self.page_shown.emit()

    def _show_failure(self, error: ProfileError) -> None:
        self._failure = str(error)
        if self.page is None or isinstance(error, ChoiceNeeded):
            self.unload()
            self._set_body(self.explain(error))
        else:
            title = "Reloading failed, so this is still the earlier version"
            self.banner.say(str(error), [("Try Again", self.reload)], title=title)

    def _stop_page(self) -> None:
        if self.page is not None:
            self.page.hide()
            self.page.stop()
            self.page = None
            release_soon()

    def _set_body(self, body: QWidget) -> None:
        old, self.body = self.body, body
        self._layout.replaceWidget(old, body)
        self._layout.setStretchFactor(body, 1)
        discard([old])
        self.setFocusProxy(body)
        body.show()
        if self.isVisible():
            body.setFocus()
