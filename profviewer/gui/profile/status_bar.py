"""The line under a profile: how much counts, what runs in the background, and symbols."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSizePolicy, QWidget

from profviewer.analysis.query import Query
from profviewer.analysis.view import View
from profviewer.gui.page.warnings import warnings_of
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.amounts import amount_text, period_text
from profviewer.gui.widgets.controls import ElidedLabel, add_widgets, flat_button, row
from profviewer.text import format_weight
from profviewer.workspace.session import Session

_MESSAGE_MS = 8000
_SLOW_MS = 300
_KERNEL = "[kernel.kallsyms]"


def summary(view: View) -> str:
    """Return a line such as "400 of 962 samples · 1 ms"."""
    unfiltered = Query(view.query.threads, view.query.weight)
    whole = view.engine.cached(("total", unfiltered), lambda: view.with_query(unfiltered).total)
    part, of = (format_weight(n, view.unit).replace("—", "0") for n in (view.total, whole))
    parts = [f"{part} of " * (part != of) + amount_text(whole, view.metric)]
    if view.unit == "samples":
        parts.append(period_text(view.profile, view.metric))
    if len(view.query.threads) > 1:
        parts.append(f"{len(view.query.threads):,} threads")
    return " · ".join(filter(None, parts))


def symbols_summary(session: Session) -> str:
    libs = session.profile.libs
    if not libs:
        return ""
    if not session.options.symbolicate:
        return "Symbols: not looked up"
    # A recording names the kernel's functions itself, so no file is needed for them.
    named = set(session.profile.native_symbols.lib.tolist())
    found = sum(
        (lib.name == _KERNEL and row in named) or session.symbolizer.status(lib).found is not None
        for row, lib in enumerate(libs)
    )
    return f"Symbols: {found}/{len(libs)} {'library' if len(libs) == 1 else 'libraries'}"


class StatusBar(QWidget):
    def __init__(
        self,
        controller: Controller,
        show_symbols: Callable[[], object],
        show_info: Callable[[], object],
    ) -> None:
        super().__init__()
        self.setAccessibleName("Status")
        self._controller, self._phase = controller, ""
        self._count_job, self._symbols_job = Job(self), Job(self)
        self.counts, self.message = ElidedLabel(), ElidedLabel(dim=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.symbols = flat_button(
            "Symbols: looking…", "Show where symbols came from", show_symbols
        )
        self._dot = ElidedLabel(" ·")
        self.info = flat_button("", "Show information about the profile", show_info)
        self._count_warnings()
        parts = (self.counts, self._dot, self.symbols, self.message, self.info)
        add_widgets(row(self, spacing=0, margin=0), *parts, stretch=self.message)
        for widget in (self._dot, self.symbols):
            widget.setVisible(bool(controller.session.profile.libs))
        self._expiry, self._slow = QTimer(self), QTimer(self)
        for timer in (self._expiry, self._slow):
            timer.setSingleShot(True)
            timer.timeout.connect(self._show_activity)
        controller.query_changed.connect(self._expect_view)
        controller.view_changed.connect(self._count)
        controller.symbols_changed.connect(self._count_symbols)
        controller.symbols_changed.connect(self._count_warnings)
        controller.status_changed.connect(self._show_phase)
        self._count()
        self._expect_view()
        if controller.symbolicated:
            self._count_symbols()

    def say(self, message: str) -> None:
        self.message.setText(message)
        self._expiry.start(_MESSAGE_MS)

    def _expect_view(self) -> None:
        if not self._slow.isActive():
            self._slow.start(_SLOW_MS)

    def _show_phase(self, phase: str) -> None:
        self._phase = phase
        self._show_activity()

    def _show_activity(self) -> None:
        if self._controller.busy:
            self._expect_view()
        if not self._expiry.isActive():
            doing = self._phase or ("Working" if self._controller.busy else "")
            self.message.setText(f"{doing}…" if doing else "")

    def _count(self) -> None:
        self._slow.stop()
        if self.message.text():
            self._show_activity()
        if (view := self._controller.view) is not None:
            self._count_job.start(lambda _: summary(view), self.counts.setText, interrupt=False)

    def _count_warnings(self) -> None:
        count = len(warnings_of(self._controller.session))
        self.info.setText(
            f"⚠ {count} warning{'s' * (count > 1)}" if count else "Profile information"
        )

    def _count_symbols(self) -> None:
        session = self._controller.session
        self._symbols_job.start(lambda _: symbols_summary(session), self.symbols.setText)
