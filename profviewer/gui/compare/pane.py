"""What the comparison's panes have in common."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from profviewer.diff.difference import Difference
from profviewer.gui.compare.controller import CompareController
from profviewer.gui.panes.base import Pane


class ComparePane(Pane):
    """A pane of the joined profile that waits for the difference, not only for the view."""

    def __init__(self, compare: CompareController, parent: QWidget | None = None) -> None:
        super().__init__(compare.joined, parent)
        self.compare = compare
        compare.joined.view_changed.disconnect(self.invalidate)
        compare.changed.connect(self.invalidate)

    def invalidate(self) -> None:
        super().invalidate()
        if self.controller.view is None and self.compare.is_big and self.isVisible():
            self.preview()

    def preview(self) -> None:
        """Show what can be shown of the difference while the call nodes are being built."""
        self.show_notice("Building the call trees…")

    def explain_if_blank(self, difference: Difference) -> bool:
        """Show the content, or, if neither side has a sample, the filter to blame."""
        if self.explain_if_empty(difference.view):
            return True
        if any(side.denominator for side in difference.sides):
            return False
        clear = [("Clear the selection", self.compare.clear_ranges)]
        self.show_notice("No samples in the selected ranges", buttons=clear)
        return True
