"""The tab of one file: it loads in the background, and then holds the profile's page."""

from __future__ import annotations

import dataclasses
import sys
import threading
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from profviewer.errors import ProfileError
from profviewer.formats.options import ChoiceNeeded
from profviewer.gui.page.messages import Choice, FailureMessage, Message
from profviewer.gui.page.tab import Tab
from profviewer.gui.profile.commands import PROFILE_COMMANDS
from profviewer.gui.profile.opening import Opened, open_request
from profviewer.gui.profile.page import ProfilePage
from profviewer.gui.profile.saved_view import SavedView, place_of, store
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.start.launch import STDIN
from profviewer.gui.start.request import Request, Stamp, request, stamp_of
from profviewer.system.progress import Progress
from profviewer.workspace.filters import Filters
from profviewer.workspace.loading import BIG_BYTES

_WATCH_MS = 1000
_BIG_ROWS = 20_000  # about what any other file of BIG_BYTES holds
_OTHER_JSON = (
    "A file manager cannot see inside a .json.gz file, so it sends all of them here. Your file is "
    "unchanged. To read it, right-click it and open it with an archive manager, or use zcat."
)


class FileTab(Tab):
    """The tab of one file. It watches the file for changes, and stores its view on closing."""

    open_requested = Signal()

    page: ProfilePage | None

    def __init__(self, loading: Request, filters: Filters | None, parent: QWidget) -> None:
        super().__init__("standard input" if loading.path == STDIN else loading.path.name, parent)
        self.path, self._filters = loading.path, filters
        self._before: SavedView | None = None  # the view to carry over a reload
        self._place: Path | None = None  # where the page's view is stored
        self._is_piped = loading.path == STDIN
        self._watch, self._watch_job = QTimer(self, interval=_WATCH_MS), Job(self)
        self._watch.timeout.connect(self._look_at_file)
        self.page_shown.connect(self._follow_file)
        self._open(loading)

    def reload(self, **choices: str) -> None:
        """Read the file again; `choices` are fields of ReadOptions."""
        if self._is_piped:
            self.banner.say("This profile came through a pipe, which cannot be read again.")
            return
        if self.page is not None:
            self._before = self.page.saved_view()
        self.stop_loading()
        options = self._request.options
        read = dataclasses.replace(options.read, **choices)  # type: ignore[arg-type]
        self._open(request(self.path, dataclasses.replace(options, read=read)))

    def reload_if_stale(self) -> None:
        if self._failure is not None or stamp_of(self.path) != self._request.stamp:
            self.reload()

    def explain(self, error: ProfileError) -> Message:
        if isinstance(error, ChoiceNeeded):
            what = "profile" if error.option == "member" else "sample type"
            choose, cancel = partial(self._reload_with, error.option), self.close_requested.emit
            return Choice(f"Choose a {what} of {self.name}", error.choices, choose, cancel)
        buttons = [("Open Another…", self.open_requested.emit), ("Try Again", self._try_again)]
        if "not a profile" not in str(error):
            return FailureMessage(f"{self.name} could not be opened", str(error), buttons)
        advice = _OTHER_JSON if self.name.lower().endswith(".json.gz") else ""
        return FailureMessage(f"{self.name} is not a profile", str(error), buttons, advice)

    def full_message(self, fault: str) -> str:
        return f"{self.name}: {fault}"

    def unload(self) -> None:
        self._watch.stop()
        if self.page is not None and self._place is not None:
            # It may wait on the disk.
            threading.Thread(target=_store, args=(self._place, self.page.saved_view())).start()
        super().unload()

    def stop_loading(self) -> None:
        super().stop_loading()
        self._request.pending.cancel()
        if self._request.ahead is not None:
            self._request.ahead.close()

    def _open(self, loading: Request) -> None:
        filters, before, place = self._filters, self._before, self._place

        def work(progress: Progress) -> Opened:
            if before is not None and place is not None:
                _store(place, before)  # an unchanged file opens on its stored view
            return open_request(loading, filters, before, progress)

        self._request = loading
        self._seen = self._offered = loading.stamp
        self.load(work, self._make_page)

    def _follow_file(self) -> None:
        stamp = self._request.stamp
        self._place = place_of(self.path, self._request.options.read, stamp)
        self._is_piped = stamp is None
        self._watch.start()

    def _make_page(self, opened: Opened) -> ProfilePage:
        self._filters = self._before = None
        stamp, ahead = self._request.stamp, self._request.ahead
        big = stamp is not None and stamp[0] >= BIG_BYTES and ahead is None
        if (profile := opened.session.profile).format == "perf-data":  # mostly copies of the stack
            rows = len(profile.stacks) + sum(len(thread.samples) for thread in profile.threads)
            big = big and rows >= _BIG_ROWS
        page = ProfilePage(opened.session, opened.start, self, big=big, ahead=ahead)
        page.set_commands(PROFILE_COMMANDS)
        page.reload_requested.connect(self._reload_with)
        return page

    def _reload_with(self, option: str, choice: str | None) -> None:
        self.reload(**{option: choice})  # type: ignore[arg-type]

    def _try_again(self) -> None:
        # The fault may be in the command line's filters, which the window cannot correct.
        self._filters = None
        self.reload()

    def _look_at_file(self) -> None:
        # Unlike a file system watcher, polling sees a replaced file and one on a network drive.
        if self.isVisible() and not self._is_piped and not self._watch_job.busy:
            path = self.path
            self._watch_job.start(lambda _: stamp_of(path), self._compare_stamp)

    def _compare_stamp(self, stamp: Stamp | None) -> None:
        # Only once it has stopped changing, since a recorder takes a while to write it.
        settled, self._seen = stamp == self._seen, stamp
        if settled and stamp not in (None, self._offered):
            self._offered = stamp
            self.banner.say(f"{self.name} has changed on disk.", [("Reload", self.reload)])


def _store(place: Path, saved: SavedView) -> None:
    try:
        store(place, saved)
    except ProfileError as error:
        print(f"profviewer: the view is not kept: {error}", file=sys.stderr)
