"""A stack's category: its frame's, else its caller's, else the default one."""

from __future__ import annotations

import numpy as np

from profviewer.model.forest import nearest
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Ints, follow, gather, renumber


def category_frames(profile: Profile, parent: Ints, frame: Ints) -> Ints:
    """Return, for each stack row, the frame that gives it its category; NONE for the default."""
    lacking = gather(profile.frames.category < 0, frame)
    rows = np.flatnonzero(lacking)
    if not len(rows):
        return frame
    # Only runs of frames without a category need a walk: up to the top of the run.
    above = parent[rows]
    within = follow(renumber(lacking), above)
    giver = frame.copy()
    giver[rows] = follow(frame, above[nearest(within, within == NONE)])
    return giver


def stack_categories(profile: Profile) -> Ints:
    """Return the category of every stack."""
    giver = category_frames(profile, profile.stacks.parent, profile.stacks.frame)
    return follow(profile.frames.category, giver, profile.default_category)


def idle_category(profile: Profile) -> int:
    """Return the category of samples that the idle filter drops, or NONE."""
    return next((i for i, c in enumerate(profile.categories) if c.name == "Idle"), NONE)
