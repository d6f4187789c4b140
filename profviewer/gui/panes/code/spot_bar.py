"""The list of an assembly's hot loops and blocks, which says what the selected row lies in."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QSizePolicy, QWidget

from profviewer.gui.commands.command import Command
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.runtime.pacing import after_painting
from profviewer.gui.widgets import controls
from profviewer.gui.widgets.controls import ElidedLabel
from profviewer.gui.widgets.labels import tooltip
from profviewer.model.profile import Profile
from profviewer.model.table import NONE
from profviewer.text import format_percent, printable
from profviewer.workspace.code.listings import AssemblyListing
from profviewer.workspace.code.spot_wording import model_text, spot_text
from profviewer.workspace.code.wording import chain_text

if TYPE_CHECKING:
    from profviewer.workspace.code.hot_spots import HotSpot

_ASSUMPTION = "The model takes every load to hit the cache, and every branch to be predicted."


class SpotBar(QWidget):
    """Finds the hot spots on a worker, after the listing is shown.

    Put `model_strip` below the table, where its coming and going moves no row.
    """

    row_chosen = Signal(int)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.spots: Sequence[HotSpot] = ()
        self.list, self.model = QComboBox(), ElidedLabel(dim=True)
        self.list.setAccessibleName("Hot loops and blocks")
        self.list.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.list.setMaxVisibleItems(20)
        self.list.activated.connect(self._go_to)
        controls.row(self, margin=1).addWidget(self.list)
        self.model_strip = QWidget(parent)
        controls.row(self.model_strip, margin=1).addWidget(self.model)
        self._job, self._row = Job(self), NONE
        self._listing: AssemblyListing | None = None
        self.model_strip.hide()
        self.hide()

    def load(self, listing: AssemblyListing, profile: Profile) -> None:
        if self._listing is None or self._listing.code is not listing.code:
            self.spots = ()
            self.list.clear()
            self.list.setPlaceholderText("Finding hot loops and blocks…")
            self.model_strip.hide()
        self._listing = listing
        self.setVisible(bool(listing.symbol_total) and not listing.code.problem)

        def work(_: object) -> Sequence[HotSpot]:
            from profviewer.workspace.code.hot_spots import hot_spots, with_models

            return with_models(hot_spots(listing), listing, profile)

        after_painting(self._job, work, lambda spots: self._show(listing, spots))

    def _show(self, listing: AssemblyListing, spots: Sequence[HotSpot]) -> None:
        self.spots = spots
        self.list.view().setTextElideMode(Qt.TextElideMode.ElideRight)  # which makes the view
        self.list.clear()
        self.list.setPlaceholderText(f"Hot loops and blocks ({len(spots)})")
        for spot in spots:
            share = format_percent(spot.total, listing.symbol_total)
            line = chain_text(listing.code.chains[spot.hottest], 22)
            line = f"line {line[1:]}" if line.startswith(":") else line
            parts = (f"{'Loop' if spot.is_loop else 'Block'} {share}", line, spot_text(spot))
            self.list.addItem(printable(" · ".join(filter(None, parts))))
        self.follow(self._row)

    def follow(self, row: int) -> None:
        """Show the smallest hot spot that holds a row."""
        self._row = row
        holding = [(len(spot.rows), at) for at, spot in enumerate(self.spots) if row in spot.rows]
        self._describe(min(holding, default=(0, NONE))[1])

    def _describe(self, place: int) -> None:
        self.list.setCurrentIndex(place)
        self.list.setToolTip(tooltip("Hot loops and blocks (l, L)", self.list.currentText()))
        text = "" if place == NONE else model_text(self.spots[place])
        self.model.show_text(text, tooltip("", text, _ASSUMPTION) if text else "")
        self.model_strip.setVisible(bool(text))

    def _go_to(self, place: int) -> None:
        self.row_chosen.emit(self.spots[place].hottest)
        # An outer loop's hottest row lies in an inner one.
        self._describe(place)

    def step(self, step: int) -> None:
        if self.spots:
            self._go_to(max(self.list.currentIndex() + step, -1) % len(self.spots))


SPOT_COMMANDS: list[Command[[SpotBar]]] = [
    Command("Next Hot Loop or Block", "l", lambda bar: bar.step(1)),
    Command("Previous Hot Loop or Block", "L", lambda bar: bar.step(-1), in_menu=False),
]
