"""The header of a table."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QStyleOptionHeader


class SortHeader(QHeaderView):
    """Its sort arrow is beside the title, where Qt's would cover it."""

    def initStyleOptionForIndex(self, option: QStyleOptionHeader, section: int) -> None:
        super().initStyleOptionForIndex(option, section)
        if self.isSortIndicatorShown() and section == self.sortIndicatorSection():
            arrow = "▾" if self.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder else "▴"
            leads = option.textAlignment & Qt.AlignmentFlag.AlignRight
            option.text = f"{arrow} {option.text}" if leads else f"{option.text} {arrow}"
            option.sortIndicator = QStyleOptionHeader.SortIndicator.None_
