"""Sharing the code pane's room between source and assembly."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from profviewer.gui.settings.store import settings

_SETTING = "code.split"


class CodeSplit(QSplitter):
    """Side by side, in stored shares; or the source's banner alone above the assembly."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, childrenCollapsible=False, handleWidth=1)
        self.splitterMoved.connect(self._remember)

    def share(self, *, has_source: bool = True) -> None:
        sizes = settings().list_of(_SETTING, int)
        sizes = sizes if len(sizes) == 2 and 0 < min(sizes) <= max(sizes) < 1000 else [47, 53]
        for place in range(self.count()):
            self.setStretchFactor(place, 1)
        self.setOrientation(Qt.Orientation.Horizontal if has_source else Qt.Orientation.Vertical)
        # Sizes larger than any window are shared out in proportion.
        self.setSizes([100 * size for size in sizes] if has_source else [1, 10_000])

    def _remember(self) -> None:
        if self.orientation() == Qt.Orientation.Horizontal:
            sizes = self.sizes()
            settings().set(_SETTING, [max(round(100 * size / sum(sizes)), 1) for size in sizes])
