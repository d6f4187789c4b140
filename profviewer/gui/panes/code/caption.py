"""A line of text above or below a listing."""

from __future__ import annotations

from PySide6.QtCore import Qt

from profviewer.gui.widgets.controls import ElidedLabel, embolden


class Caption(ElidedLabel):
    def __init__(self, *, bold: bool = False) -> None:
        super().__init__(dim=not bold)
        self.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        if bold:
            embolden(self)

    def show_text(self, text: str, tip: str = "") -> None:
        self.setText(text[:1000])
        self.setToolTip(tip)
