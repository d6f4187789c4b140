"""The screenshot track. Only images inside the profile are shown: nothing is fetched."""

from __future__ import annotations

import base64
import binascii
import re
from typing import Any

import numpy as np
from PySide6.QtCore import QBuffer, QByteArray, QIODevice, Qt
from PySide6.QtGui import QImage, QImageReader

from profviewer.analysis.markers import kinds
from profviewer.analysis.markers.marker import Marker
from profviewer.analysis.markers.pairing import window_of
from profviewer.analysis.timeline.tracks import Track
from profviewer.gui.panes.timeline import raster
from profviewer.gui.panes.timeline.picture import Picture, PixelGrid, Spot
from profviewer.gui.widgets.labels import tooltip
from profviewer.model.table import Ints

_EMBEDDED = re.compile(r"data:image/(png|jpeg|webp);base64,")
_MOST_PIXELS = 4096 * 4096
_PREVIEW = 320
_SMOOTH = Qt.TransformationMode.SmoothTransformation


def embedded_image(url: Any) -> QImage | None:
    """Decode a `data:` URL. Other URLs, and formats that can name other files, give None."""
    match = _EMBEDDED.match(url) if type(url) is str else None
    if match is None:
        return None
    buffer = QBuffer()
    try:
        buffer.setData(base64.b64decode(url[match.end() :].encode()))
    except binascii.Error:
        return None
    reader = QImageReader(buffer, QByteArray(match[1].encode()))
    reader.setAutoDetectImageFormat(False)
    size = reader.size()
    image = reader.read() if 0 < size.width() * size.height() <= _MOST_PIXELS else QImage()
    return None if image.isNull() else image


def preview_html(url: Any) -> str:
    """Return an image tag for a tooltip. It holds our encoding, never the profile's text."""
    if (image := embedded_image(url)) is None:
        return ""
    if max(image.width(), image.height()) > _PREVIEW:
        image = image.scaled(_PREVIEW, _PREVIEW, Qt.AspectRatioMode.KeepAspectRatio, _SMOOTH)
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    image.save(buffer, "PNG", 90)  # type: ignore[call-overload]
    return f'<img src="data:image/png;base64,{base64.b64encode(buffer.data().data()).decode()}">'


def screenshots_picture(grid: PixelGrid, track: Track, height: int) -> Picture:
    """Lay thumbnails side by side, each the latest screenshot taken by its right edge."""
    store, markers = grid.store, grid.store.of_threads(track.threads)
    rows = grid.engine.cached(("screenshots", track.key), lambda: _window_rows(grid, track))
    left, right = grid.pixels(markers.start[rows]), grid.pixels(markers.stop[rows])
    pixels, x = raster.blank(height, grid.width), 0
    while x < grid.width:
        at = int(left.searchsorted(x + 1)) - 1
        if at < 0 or right[at] < x:
            if at + 1 == len(rows):
                break
            x = max(x + 1, int(left[at + 1]))
            continue
        tile = _thumbnail(store.payload(markers, rows.item(at)).get("url"), height)
        pixels[:, x : x + tile.shape[1]] = tile[:, : grid.width - x]
        x += tile.shape[1] + grid.size(1)

    def marker(spot: Spot) -> Marker | None:
        at = markers.start[rows].searchsorted(spot.time, side="right") - 1
        if at < 0 or markers.end[rows[at]] < spot.time:
            return None
        return Marker(store, markers, rows.item(at), grid.engine.full_range[0])

    def describe(spot: Spot) -> str:
        if (found := marker(spot)) is None:
            return ""
        image = preview_html(found.payload.get("url"))
        missing = "" if image else "The image is not in the profile."
        return tooltip(f"Screenshot at {grid.moment(found.start)}", missing) + image

    return Picture(pixels, describe, marker)


def _window_rows(grid: PixelGrid, track: Track) -> Ints:
    store, markers = grid.store, grid.store.of_threads(track.threads)
    rows = np.flatnonzero(store.of_type(markers, [kinds.SCREENSHOT]) & np.isfinite(markers.end))
    mine = [window_of(store.payload(markers, row)) == track.subject[0] for row in rows.tolist()]
    return rows[np.array(mine, np.bool_)]


def _thumbnail(url: Any, height: int) -> raster.Pixels:
    if (image := embedded_image(url)) is None:
        return np.full((height, height, 4), (128, 128, 128, 48), np.uint8)
    width = min(max(round(image.width() * height / image.height()), height // 3), 4 * height)
    image = image.scaled(width, height, Qt.AspectRatioMode.IgnoreAspectRatio, _SMOOTH)
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.frombuffer(image.constBits(), np.uint8).reshape(height, width, 4).copy()
