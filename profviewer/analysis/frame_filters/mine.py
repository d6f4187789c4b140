"""The frame filter that gives everyone else's time to the user's calling code."""

from __future__ import annotations

from profviewer.analysis.frame_filters.base import FrameFilter
from profviewer.analysis.owners.ownership import ownership

MINE = "mine"

KINDS = (FrameFilter(MINE, "My code", lambda profile: ownership(profile).is_mine),)
