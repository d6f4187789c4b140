"""The transforms in force, each a way back to how things were after it."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolButton, QWidget

from profviewer.analysis.query import Transform
from profviewer.analysis.transforms.kinds import TRANSFORMS
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.controls import dim_label, discard, embolden, flat_button, row
from profviewer.gui.widgets.labels import button_text, tooltip
from profviewer.text import cut_start, short_name

_LONGEST_SUBJECT = 32


def title_of(transform: Transform) -> str:
    subject = short_name(transform.subject, _LONGEST_SUBJECT)
    subject = cut_start(subject, _LONGEST_SUBJECT)
    return f"{TRANSFORMS[transform.kind].label}: {subject}"


class TransformBreadcrumbs(QWidget):
    """A button for each transform; hidden if there is none. Those that do not fit get a menu."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.setAccessibleName("Transforms")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.crumbs: list[QToolButton] = []
        self._controller, self._row = controller, row(self, spacing=2, margin=0)
        self._shown: object = ((), 1)  # the transforms, and the first that has a button
        controller.query_changed.connect(self._rebuild)
        if not controller.query.transforms:
            self.hide()
        self._rebuild()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._rebuild()

    def _rebuild(self) -> None:
        transforms = self._controller.query.transforms
        titles = ["Complete profile", *map(title_of, transforms)]
        widths = [self.fontMetrics().horizontalAdvance(title) + 40 for title in titles]
        first = 1
        while first < len(transforms) and widths[0] + sum(widths[first:]) + 80 > self.width():
            first += 1
        if self._shown == (transforms, first):
            return
        self._shown = (transforms, first)
        while (item := self._row.takeAt(0)) is not None:
            if (widget := item.widget()) is not None:
                discard([widget])
        self.crumbs = [flat_button(titles[0], "Remove every transform", partial(self._keep, 0))]
        if first > 1:
            self.crumbs.append(self._overflow(titles[1:first]))
        for count in range(first, len(titles)):
            crumb = flat_button(titles[count], titles[count], partial(self._keep, count))
            crumb.setToolTip(tooltip(titles[count], transforms[count - 1].subject))
            self.crumbs.append(crumb)
        embolden(self.crumbs[-1])
        for crumb in self.crumbs:
            if crumb is not self.crumbs[0]:
                self._row.addWidget(dim_label("›"))
            self._row.addWidget(crumb)
        remove = partial(self._keep, len(transforms) - 1)
        self._row.addWidget(flat_button("✕", "Remove the last transform", remove))
        self._row.addStretch()
        if self.parent() is not None or not transforms:
            self.setVisible(bool(transforms))

    def _overflow(self, titles: list[str]) -> QToolButton:
        button = flat_button("…", "Earlier transforms")
        menu = QMenu(button)
        for count, title in enumerate(titles, 1):
            action = menu.addAction(button_text(title))
            keep = partial(self._keep, count)
            action.triggered.connect(
                lambda _=False, k=keep: k(), Qt.ConnectionType.QueuedConnection
            )
        button.setMenu(menu)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return button

    def _keep(self, count: int) -> None:
        self._controller.update(transforms=self._controller.query.transforms[:count])
