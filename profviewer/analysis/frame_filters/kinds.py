"""Every frame filter, the default first."""

from __future__ import annotations

from profviewer.analysis.frame_filters.base import FrameFilter
from profviewer.analysis.registry import collect

FRAME_FILTERS: dict[str, FrameFilter] = collect(__package__, "languages", "mine")
