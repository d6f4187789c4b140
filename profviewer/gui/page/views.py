"""A page's views, one at a time under a row of tabs. Each pane is made when first shown."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from profviewer.gui.panes.base import Pane
from profviewer.gui.panes.registry import PaneKind
from profviewer.model.profile import Profile


class ViewStack(QStackedWidget):
    """Shows one of some kinds of pane. `bar` has their tabs, and is for the owner to place."""

    changed = Signal()

    def __init__(
        self,
        kinds: Sequence[PaneKind],
        profile: Profile,
        make: Callable[[PaneKind], Pane],
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self._kinds, self._make = {kind.name: kind for kind in kinds}, make
        self.panes: dict[str, Pane] = {}
        self.name = ""
        self.bar = QTabBar()
        self.bar.setAccessibleName("Views")
        self.bar.setExpanding(False)
        self.bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for kind in kinds:
            at = self.bar.addTab(kind.title)
            self.bar.setTabVisible(at, kind.offered is None or kind.offered(profile))
        self.bar.currentChanged.connect(self._follow_bar)

    @property
    def kind(self) -> PaneKind:
        return self._kinds[self.name]

    @property
    def pane(self) -> Pane:
        return self.panes[self.name]

    def offered(self) -> list[str]:
        return [name for at, name in enumerate(self._kinds) if self.bar.isTabVisible(at)]

    def show_view(self, name: str) -> None:
        if name == self.name:
            return
        if name not in self.panes:
            pane = self.panes[name] = self._make(self._kinds[name])
            pane.setAccessibleName(self._kinds[name].title)
            self.addWidget(pane)
        self.name = name
        self.setCurrentWidget(self.pane)
        self.setFocusProxy(self.pane)
        self.bar.setCurrentIndex(list(self._kinds).index(name))
        self.changed.emit()

    def _follow_bar(self, index: int) -> None:
        self.show_view(list(self._kinds)[index])
        if self.isVisible() and not self.bar.hasFocus():
            self.setFocus()
