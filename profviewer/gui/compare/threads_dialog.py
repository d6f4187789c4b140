"""Choosing which threads count, and which of the new build's threads answer to the base's."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QHeaderView,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from profviewer.diff.match.threads import Pool, ThreadPair
from profviewer.gui.compare.controller import CompareController
from profviewer.gui.widgets.controls import add_widgets, dim_label
from profviewer.text import printable

_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_NO_THREAD = "(none)"


class ThreadsDialog(QDialog):
    """A row for each pair. One box below the list changes the current row's partner."""

    def __init__(self, compare: CompareController, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Threads")
        self._compare, self._pairs = compare, list(compare.pairing)
        self._swapped = compare.scope.swapped
        self._pools = [pair.new for pair in compare.comparison.pairs if pair.new]
        self.list, self.partner = QTreeWidget(), QComboBox()
        self.list.setAccessibleName("Thread pairs")
        self.list.setHeaderLabels(["New", "Base"] if self._swapped else ["Base", "New"])
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.partner.setAccessibleName("Pair the selected row with")
        self.partner.addItems(
            [*(f"Pair with {_name(pool)}" for pool in self._pools), "Pair with none"]
        )
        self._fill(compare.counted_pairs())
        self.list.currentItemChanged.connect(self._show_partner)
        self.partner.activated.connect(self._set_partner)
        self.list.setCurrentItem(self.list.topLevelItem(0))  # type: ignore[arg-type]

        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        for title, state in (("All", _CHECKED), ("None", _UNCHECKED)):
            button = buttons.addButton(title, QDialogButtonBox.ButtonRole.ResetRole)
            button.clicked.connect(lambda _=False, state=state: self._check_all(state))
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        advice = "Ticked threads count. Threads pair by name, and a pool's workers as one."
        add_widgets(
            QVBoxLayout(self), dim_label(advice, wrap=True), self.list, self.partner, buttons
        )
        self.resize(520, 380)

    def accept(self) -> None:
        self._compare.set_pairing(tuple(self._pairs), self._ticked())
        super().accept()

    def _items(self) -> list[QTreeWidgetItem]:
        return [self.list.topLevelItem(at) for at in range(len(self._pairs))]  # type: ignore[misc]

    def _ticked(self) -> list[ThreadPair]:
        rows = zip(self._pairs, self._items(), strict=True)
        return [pair for pair, item in rows if item.checkState(0) == _CHECKED]

    def _fill(self, ticked: list[ThreadPair]) -> None:
        self.list.clear()
        counted = set(ticked)
        for pair in self._pairs:
            item = QTreeWidgetItem(self.list, [_name(pair.base), _name(pair.new)])
            item.setCheckState(0, _CHECKED if pair in counted else _UNCHECKED)

    def _check_all(self, state: Qt.CheckState) -> None:
        for item in self._items():
            item.setCheckState(0, state)

    def _show_partner(self) -> None:
        if (row := self.list.currentIndex().row()) >= 0:
            pair = self._pairs[row]
            self.partner.setEnabled(pair.base is not None)
            self.partner.setCurrentIndex(
                self._pools.index(pair.new) if pair.new else len(self._pools)
            )

    def _set_partner(self, index: int) -> None:
        """The pool leaves its old pair, and the one that it replaces gets a row of its own."""
        old, ticked = self._pairs[self.list.currentIndex().row()], self._ticked()
        pool = self._pools[index] if index < len(self._pools) else None
        changed = ThreadPair(old.base, pool)
        replaced = {p: ThreadPair(p.base, None) for p in self._pairs if pool and p.new == pool}
        replaced[old] = changed
        pairs = [replaced.get(pair, pair) for pair in self._pairs]
        if old.new not in (None, pool):
            pairs.append(ThreadPair(None, old.new))
        self._pairs = [pair for pair in pairs if pair.base or pair.new]
        self._fill([changed, *(replaced.get(pair, pair) for pair in ticked)])
        self.list.setCurrentItem(self._items()[self._pairs.index(changed)])


def _name(pool: Pool | None) -> str:
    return printable(str(pool)[:200]) if pool else _NO_THREAD
