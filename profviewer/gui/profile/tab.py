"""The tab of one file: it loads in the background, and then holds the profile's page."""

from __future__ import annotations

import dataclasses
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication, QWidget

from profviewer.errors import ProfileError
from profviewer.formats.options import ChoiceNeeded
from profviewer.gui.imports import import_panes
from profviewer.gui.profile.states import Buttons, Choice, Failure, Loading, Tab
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.runtime.memory import release_soon
from profviewer.gui.runtime.pacing import paint_later, when_drawn
from profviewer.gui.start.launch import STDIN
from profviewer.gui.start.request import Request, request, stamp_of
from profviewer.gui.widgets.controls import Banner
from profviewer.system.progress import Progress
from profviewer.workspace.loading import BIG_BYTES

if TYPE_CHECKING:
    from profviewer.gui.profile.opening import Opened
    from profviewer.gui.profile.page import ProfilePage
    from profviewer.gui.profile.saved_view import SavedView
    from profviewer.gui.state.controller import Controller
    from profviewer.workspace.filters import Filters

_WATCH_MS = 1000


class FileTab(Tab):
    loaded = Signal(object)  # the path
    open_requested = Signal()

    def __init__(self, loading: Request, filters: Filters | None, parent: QWidget) -> None:
        super().__init__(parent)
        self.path = loading.path
        self.name = "standard input" if self.path == STDIN else self.path.name
        self.page: ProfilePage | None = None
        self.banner = Banner()
        self._failure: str | None = None
        self._filters, self._request = filters, loading
        self._before: SavedView | None = None
        self._seen = self._offered = loading.stamp
        self._layout.insertWidget(0, self.banner)
        self._unbuilt: Controller | None = None  # until its page is shown
        self._job, self._watch_job = Job(self), Job(self)
        self._job.failed.connect(self._show_failure)
        self._watch = QTimer(self)
        self._watch.timeout.connect(self._look_at_file)
        self._load(loading)

    @property
    def error(self) -> str | None:
        return self._failure or (self.page.error if self.page else None)

    @property
    def _is_big(self) -> bool:
        return self._request.stamp is not None and self._request.stamp[0] >= BIG_BYTES

    def reload(self, **choices: str) -> None:
        """Read the file again; `choices` are fields of ReadOptions."""
        if self.path == STDIN or (self.page is not None and self._request.stamp is None):
            self.banner.say("This profile came through a pipe, which cannot be read again.")
            return
        if self.page is not None:
            self._before = self.page.saved_view()
        self._let_go()
        options = self._request.options
        read = dataclasses.replace(options.read, **choices)  # type: ignore[arg-type]
        self._load(request(self.path, dataclasses.replace(options, read=read)))
        release_soon()

    def reload_if_stale(self) -> None:
        if self._failure is not None or stamp_of(self.path) != self._request.stamp:
            self.reload()

    def show_view(self, name: str) -> None:
        self._loaded_page().show_view(name)

    def select_function(self, name: str) -> None:
        try:
            self._loaded_page().select_function(name)
        except ProfileError as error:
            raise ProfileError(f"{self.name}: {error}") from error

    def closeEvent(self, event: QCloseEvent) -> None:
        self._let_go()
        super().closeEvent(event)

    def _loaded_page(self) -> ProfilePage:
        if self.page is None:
            raise ProfileError("the profile is not open")
        return self.page

    def _load(self, loading: Request) -> None:
        self._request, self._failure = loading, None
        self._seen = self._offered = loading.stamp
        self.banner.hide()
        state = Loading(self.name, self.close_requested.emit)
        self._job.progressed.connect(state.show_progress)
        self.set_body(state)
        import_panes()
        self._job.start(partial(_open, loading, self._filters, self._before), self._start_work)

    def _start_work(self, opened: Opened) -> None:
        """Have a small file's tree and symbols on their way while the panes are being built."""
        from profviewer.gui.state.controller import Controller

        start = opened.start
        self._filters = self._before = None
        self._unbuilt = controller = Controller(
            opened.session, self, start.query, start.selection, started=not self._is_big
        )
        if not self._is_big:
            controller.symbolicate()
        self._build_page(controller, start)

    def _build_page(self, controller: Controller, start: SavedView) -> None:
        from profviewer.gui.profile.page import ProfilePage
        from profviewer.gui.profile.saved_view import place_of

        page = ProfilePage(controller, start, place_of(self._request), self)
        self._job.step_through(page.build(), lambda: self._show_page(page))

    def _show_page(self, page: ProfilePage) -> None:
        self.page, self._unbuilt = page, None
        page.reload_requested.connect(self._reload_with)
        paint_later(self)
        self.set_body(page)
        if self._is_big:
            when_drawn(page, page.controller.start, page.controller.symbolicate)
        self._watch.start(_WATCH_MS)
        self.loaded.emit(self.path)

    def _reload_with(self, option: str, choice: str | None) -> None:
        self.reload(**{option: choice})  # type: ignore[arg-type]

    def _show_failure(self, error: ProfileError) -> None:
        self._failure = fault = str(error)
        if isinstance(error, ChoiceNeeded):
            what = "profile" if error.option == "member" else "sample type"
            choose, cancel = partial(self._reload_with, error.option), self.close_requested.emit
            self.set_body(Choice(f"Choose a {what} of {self.name}", error.choices, choose, cancel))
            return
        buttons: Buttons = [
            ("Open Another…", self.open_requested.emit),
            ("Try Again", self._try_again),
            ("Copy Details", partial(QApplication.clipboard().setText, fault)),
        ]
        self.set_body(Failure(self.name, fault, buttons))

    def _try_again(self) -> None:
        # The fault may be in the command line's filters, which the window cannot correct.
        self._filters = None
        self.reload()

    def _let_go(self) -> None:
        self._watch.stop()
        self._job.cancel()
        self._request.pending.cancel()
        if self._unbuilt is not None:
            owner = self._unbuilt.parent()
            self._unbuilt.close()
            (self._unbuilt if owner in (self, None) else owner).deleteLater()
            self._unbuilt = None
        if self.page is not None:
            page, self.page = self.page, None
            page.finish()

    # Polling also sees a file that was replaced, or is on a network drive.

    def _look_at_file(self) -> None:
        if self.isVisible() and self._request.stamp is not None and not self._watch_job.busy:
            path = self.path
            self._watch_job.start(lambda _: stamp_of(path), self._compare_stamp)

    def _compare_stamp(self, stamp: tuple[int, int] | None) -> None:
        # Only once it has stopped changing, since a recorder takes a while to write it.
        settled, self._seen = stamp == self._seen, stamp
        if settled and stamp not in (None, self._offered):
            self._offered = stamp
            self.banner.say(f"{self.name} has changed on disk.", [("Reload", self.reload)])


def _open(
    loading: Request, filters: Filters | None, before: SavedView | None, progress: Progress
) -> Opened:
    from profviewer.gui.profile.opening import open_request

    return open_request(loading, filters, before, progress)
