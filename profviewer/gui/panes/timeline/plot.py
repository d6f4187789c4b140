"""The part of the timeline that pyqtgraph draws: the ruler, and an image for each track."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGraphicsItem, QGraphicsRectItem, QWidget

from profviewer.gui.panes.timeline.picture import Picture
from profviewer.gui.panes.timeline.ruler import Ruler


class Plot(pg.GraphicsView):
    """A clear sheet over its parent, which gets all input. Scene coordinates are its pixels."""

    def __init__(self, parent: QWidget, unit: str, paint_over: Callable[[QPainter], None]) -> None:
        super().__init__(parent, background=None)
        self._paint_over = paint_over
        self._images: list[pg.ImageItem] = []
        self._shown: list[Picture | None] = []
        self._clip = QGraphicsRectItem()
        self._clip.setPen(Qt.PenStyle.NoPen)
        self._clip.setFlag(QGraphicsItem.GraphicsItemFlag.ItemClipsChildrenToShape)
        self.ruler = Ruler(unit)
        self.addItem(self._clip)
        self.addItem(self.ruler)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)
        self.viewport().setAutoFillBackground(False)

    def show_times(self, area: QRectF, times: list[float]) -> None:
        """`area` is where the graphs are, and `times` are those of its edges."""
        self._clip.setRect(area)
        if self.ruler.range != times:
            self.ruler.setRange(*times)
        self.ruler.setHeight(area.top() - 1)
        self.ruler.setGeometry(QRectF(area.left(), 0, area.width(), area.top() - 1))

    def show_pictures(self, placed: Sequence[tuple[Picture, QRectF]]) -> None:
        while len(self._images) < len(placed):
            self._images.append(pg.ImageItem(axisOrder="row-major"))
            self._images[-1].setParentItem(self._clip)
            self._shown.append(None)
        for at, image in enumerate(self._images):
            image.setVisible(at < len(placed))
        for at, (picture, rect) in enumerate(placed):
            if self._shown[at] is not picture:
                self._images[at].setImage(picture.pixels, autoLevels=False, levels=None)
                self._shown[at] = picture
            self._images[at].setRect(rect)

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        self._paint_over(painter)
