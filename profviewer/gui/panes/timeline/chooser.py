"""The popup that searches, shows, hides and merges tracks."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import QAbstractListModel, QPoint, Qt
from PySide6.QtGui import QFont, QKeyEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QFrame,
    QHBoxLayout,
    QLineEdit,
    QListView,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from profviewer.analysis.timeline.tracks import Track, repeated_names
from profviewer.gui.panes.timeline.actions import TrackActions
from profviewer.gui.widgets.controls import add_widgets
from profviewer.gui.widgets.table.model import NO_INDEX, Index
from profviewer.text import printable

_DISPLAY, _CHECK = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.CheckStateRole
_FONT = Qt.ItemDataRole.FontRole
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsUserCheckable


class TrackList(QAbstractListModel):
    def __init__(self, actions: TrackActions, parent: QWidget) -> None:
        super().__init__(parent)
        self.tracks: list[Track] = []
        self._actions, self._text = actions, ""
        actions.rearranged.connect(self._update)
        self._update()

    def search(self, text: str) -> None:
        self._text = text
        self._update()

    def rowCount(self, parent: Index = NO_INDEX) -> int:
        return 0 if parent.isValid() else len(self.tracks)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FLAGS if index.isValid() else Qt.ItemFlag.NoItemFlags

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if not index.isValid():
            return None
        track = self.tracks[index.row()]
        if role == _DISPLAY:
            owner = f"  · {track.process}" if self._text and not track.leads else ""
            return printable(f"{'' if track.leads else '    '}{track.label}  {track.detail}{owner}")
        if role == _CHECK:
            shown = self._actions.arrangement.is_shown(track)
            return Qt.CheckState.Checked if shown else Qt.CheckState.Unchecked
        if role == _FONT and track.leads:
            font = QFont()
            font.setBold(True)
            return font
        return None

    def setData(self, index: Index, value: Any, role: int = _CHECK) -> bool:
        if role != _CHECK or not index.isValid():
            return False
        shown = Qt.CheckState(value) == Qt.CheckState.Checked
        self._actions.show([self.tracks[index.row()]], shown)
        return True

    def _update(self) -> None:
        terms = [term.strip() for term in self._text.lower().split(",") if term.strip()] or [""]

        def matches(t: Track) -> bool:
            text = f"{t.label} {t.detail} {t.process} {t.pid} {t.kind.value}".lower()
            return any(term in text for term in terms)

        tracks = list(filter(matches, self._actions.arrangement.tracks))
        if tracks != self.tracks:
            self.beginResetModel()
            self.tracks = tracks
            self.endResetModel()
        elif tracks:
            self.dataChanged.emit(self.index(0), self.index(len(tracks) - 1))


class TrackChooser(QFrame):
    def __init__(self, actions: TrackActions, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setAccessibleName("Tracks")
        self._actions = actions
        self._repeated = repeated_names(actions.controller.session.profile)
        self.model = TrackList(actions, self)
        self.search = QLineEdit(self, placeholderText="Search by name, process or id")
        self.search.setAccessibleName("Search tracks")
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self.model.search)
        self.list = QListView(self)
        self.list.setAccessibleName("Tracks to show")
        self.list.setUniformItemSizes(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setModel(self.model)
        self.merge = QCheckBox("Merge threads of one name", self)
        self.merge.setEnabled(bool(self._repeated))
        self.merge.clicked.connect(lambda on: actions.merge(self._repeated, on))
        actions.rearranged.connect(self._show_merging)
        row = QHBoxLayout()
        self.buttons = {}
        for text, action in (
            ("Show these", lambda: actions.show(self.model.tracks, True)),
            ("Hide these", lambda: actions.show(self.model.tracks, False)),
            ("Only these", self._show_only),
            ("Reset", actions.reset),
        ):
            self.buttons[text] = QPushButton(text, self)
            self.buttons[text].clicked.connect(action)
            row.addWidget(self.buttons[text])
        add_widgets(QVBoxLayout(self), self.search, self.list, self.merge).addLayout(row)

    def open_below(self, button: QWidget) -> None:
        self._show_merging()
        self.resize(self.sizeHint().width(), self.fontMetrics().height() * 24)
        corner = button.mapToGlobal(QPoint(0, button.height()))
        screen = button.screen().availableGeometry()
        self.move(max(corner.x(), screen.left()), min(corner.y(), screen.bottom() - self.height()))
        self.show()
        self.search.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down and self.search.hasFocus():
            self.list.setFocus()
            self.list.setCurrentIndex(self.model.index(0))
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self.search.hasFocus() and self.search.text():
                self._actions.show(self.model.tracks, True)
            self.close()
        else:
            super().keyPressEvent(event)

    def _show_only(self) -> None:
        keys = {track.key for track in self.model.tracks}
        self._actions.show(self.model.tracks, True)
        self._actions.show(
            [t for t in self._actions.arrangement.tracks if t.key not in keys], False
        )

    def _show_merging(self) -> None:
        merged = self._actions.arrangement.merged
        self.merge.setChecked(bool(self._repeated) and self._repeated <= merged)
