"""Fitting a function's name into the room that it has."""

from __future__ import annotations

import functools
import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QFontMetricsF

from profviewer.analysis.short_names import narrower_forms

_TELLING_END = re.compile(r"[^…(]>$")  # brackets that tell namesakes apart
_ROOM_FOR_BOTH_ENDS = 16  # letters
_forms = functools.lru_cache(4096)(narrower_forms)


def fitted_name(metrics: QFontMetrics | QFontMetricsF, name: str, room: int) -> str:
    """Give up a short name's return type and outer scopes before any of the name itself."""
    *longer, last = _forms(name)
    # No letter is under two pixels wide, so a very long name need not be measured whole.
    for form in longer:
        if len(form) <= room // 2 and metrics.horizontalAdvance(form) <= room:
            return form
    if _TELLING_END.search(last) and room > _ROOM_FOR_BOTH_ENDS * metrics.averageCharWidth():
        return metrics.elidedText(last, Qt.TextElideMode.ElideMiddle, room)
    return metrics.elidedText(last[: room // 2], Qt.TextElideMode.ElideRight, room)
