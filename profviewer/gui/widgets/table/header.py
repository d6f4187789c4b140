"""The header of a table."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QStyleOptionHeader

from profviewer.gui.widgets.table.painting import PADDING


class SortHeader(QHeaderView):
    """Its sort arrow is beside the title, where Qt's would cover it."""

    def initStyleOptionForIndex(self, option: QStyleOptionHeader, section: int) -> None:
        super().initStyleOptionForIndex(option, section)
        lines = option.text.split("\n")
        if self.isSortIndicatorShown() and section == self.sortIndicatorSection():
            arrow = "▾" if self.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder else "▴"
            leads = option.textAlignment & Qt.AlignmentFlag.AlignRight
            lines[0] = f"{arrow} {lines[0]}" if leads else f"{lines[0]} {arrow}"
            option.sortIndicator = QStyleOptionHeader.SortIndicator.None_
        if self.sectionResizeMode(section) == QHeaderView.ResizeMode.Stretch:
            # Qt's own eliding would measure two lines as one.
            elide, room = self.fontMetrics().elidedText, self.sectionSize(section) - 2 * PADDING
            lines = [elide(line, Qt.TextElideMode.ElideRight, room) for line in lines]
        option.text = "\n".join(lines)
