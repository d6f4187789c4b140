"""Saving a view as a picture or as data.

Any widget can be saved as PNG or SVG. A widget offers more by having the method of one of the
protocols here. It is called on the GUI thread and must be quick; its result is used on a worker.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol, runtime_checkable

from PySide6.QtCore import QBuffer, QByteArray, QObject, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QFileDialog, QWidget

from profviewer.analysis.view import View
from profviewer.errors import ProfileError
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.widgets.theme import theme
from profviewer.report.export import Rows, csv_text, folded_stacks, tree_rows
from profviewer.system.progress import Progress
from profviewer.system.storage import atomic_write

KINDS = {
    "html": "HTML report of the whole comparison",
    "png": "PNG image",
    "svg": "SVG drawing",
    "csv": "CSV table",
    "folded": "Folded stacks",
}

Save = Callable[[Path, Progress], None]
"""Writes a file, on a worker."""

_Source = Callable[[], Iterable[bytes]]
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@runtime_checkable
class HasTable(Protocol):
    def export_rows(self) -> Rows:
        """Return the table for CSV, header first, best as a generator over a View."""


@runtime_checkable
class HasPicture(Protocol):
    def export_widget(self) -> QWidget:
        """Return the part of the widget to draw."""


@runtime_checkable
class HasDrawing(Protocol):
    def viewport(self) -> QWidget: ...

    def export_drawing(self) -> Callable[[QPainter], None]:
        """Return a function that draws the viewport as it is now, on any thread."""


class Exporter(QObject):
    """Saves views to files, each on a worker and to its end, whatever is asked for meanwhile."""

    started = Signal(str)  # a line for the status bar
    finished = Signal(str)
    failed = Signal(str)

    def ask(
        self, widget: QWidget, view: View | None, stem: str = "profile", report: Save | None = None
    ) -> QFileDialog:
        """Ask for a file and its kind, then `save`. `stem` is the name to suggest.

        A `report` is offered first, as HTML.
        """
        offered = [*["html"] * (report is not None), *kinds_of(widget, view)]
        kinds = {f"{KINDS[kind]} (*.{kind})": kind for kind in offered}
        dialog = QFileDialog(widget.window(), "Export" if report else "Export View")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setNameFilters(list(kinds))
        dialog.setDefaultSuffix(offered[0])
        dialog.selectFile(stem)
        dialog.filterSelected.connect(lambda name: dialog.setDefaultSuffix(kinds[name]))

        def chosen(name: str) -> None:
            typed = Path(name).suffix[1:].lower()
            kind = typed if typed in kinds.values() else kinds[dialog.selectedNameFilter()]
            if kind == "html" and report:
                self._start(report, Path(name))
            else:
                self.save(kind, Path(name), widget, view)

        dialog.fileSelected.connect(chosen)
        dialog.open()
        return dialog

    def save(self, kind: str, path: Path, widget: QWidget, view: View | None) -> None:
        """Write one of `kinds_of`. CSV is the widget's own table, or else the view's call tree."""
        try:
            source = _source(kind, widget, view)
        except ProfileError as error:
            self.failed.emit(str(error))
            return

        def write(path: Path, progress: Progress) -> None:
            with atomic_write(path) as file:
                for piece in source():
                    progress.check()
                    file.write(piece)

        self._start(write, path)

    def _start(self, write: Save, path: Path) -> None:
        def work(progress: Progress) -> str:
            write(path, progress)
            return f"Saved {path}"

        self.started.emit(f"Saving {path}…")
        job = Job(self)

        def done(message: str) -> None:
            job.deleteLater()
            self.finished.emit(message)

        job.failed.connect(lambda error: self.failed.emit(str(error)))
        job.failed.connect(job.deleteLater)
        job.start(work, done)


def kinds_of(widget: QWidget, view: View | None) -> list[str]:
    table = view is not None or isinstance(widget, HasTable)
    return ["png", "svg", *["csv"] * table, *["folded"] * (view is not None)]


def _source(kind: str, widget: QWidget, view: View | None) -> _Source:
    """Take what must be read on the GUI thread, and return the rest of the work."""
    if kind in ("png", "svg"):
        part = widget.export_widget() if isinstance(widget, HasPicture) else widget
        return _png(part) if kind == "png" else _svg(part)
    if kind == "csv" and isinstance(widget, HasTable):
        return _utf8(csv_text(widget.export_rows()), bom=True)
    if view is None:
        raise ProfileError(f"this view cannot be exported as {KINDS[kind]}")
    if kind == "csv":
        return _utf8(csv_text(tree_rows(view)), bom=True)
    return _utf8(folded_stacks(view), bom=False)


def _utf8(pieces: Iterable[str], *, bom: bool) -> _Source:
    def encoded() -> Iterable[bytes]:
        # Without the mark, Excel reads a CSV file in the system's old code page.
        yield "\ufeff".encode() if bom else b""
        yield from map(str.encode, pieces)

    return encoded


def _png(widget: QWidget) -> _Source:
    image = (widget.viewport() if isinstance(widget, HasDrawing) else widget).grab().toImage()
    return lambda: [_png_bytes(image)]


def _png_bytes(image: QImage) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if not image.save(buffer, "PNG"):  # type: ignore[call-overload]
        raise ProfileError("the view is empty, so there is no picture to save")
    return bytes(buffer.data().data())


def _svg(widget: QWidget) -> _Source:
    title, dpi = widget.accessibleName(), widget.logicalDpiY()
    if isinstance(widget, HasDrawing):
        draw, size = widget.export_drawing(), widget.viewport().size()
        return lambda: [_svg_bytes(draw, size, title, dpi)]
    # A widget can only draw itself on the GUI thread. It shows a screenful, so that is quick.
    drawn = _svg_bytes(lambda painter: widget.render(painter, QPoint()), widget.size(), title, dpi)
    return lambda: [drawn]


def _svg_bytes(draw: Callable[[QPainter], None], size: QSize, title: str, dpi: int) -> bytes:
    data = QByteArray()
    # The default version has no clipping, so scrolled-out rows would be drawn over their header.
    buffer, generator = QBuffer(data), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    generator.setOutputDevice(buffer)
    generator.setResolution(dpi)
    generator.setSize(size)
    generator.setViewBox(QRect(QPoint(), size))
    generator.setTitle(title)
    generator.setDescription("Exported from profviewer")
    with QPainter(generator) as painter:
        painter.fillRect(QRect(QPoint(), size), theme().base)
        draw(painter)
    return _NOT_IN_XML.sub("\ufffd", bytes(data.data()).decode(errors="replace")).encode()
