"""A stack's category: its frame's, else its caller's, else the default one."""

from __future__ import annotations

import numpy as np

from profviewer.model.forest import first_above
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Ints, follow, gather


def category_frames(profile: Profile, parent: Ints, frame: Ints) -> Ints:
    """Return, for each stack row, the frame that gives it its category; NONE for the default."""
    rows, givers = _inheriting(profile, parent, frame)
    frame = frame.copy()
    frame[rows] = givers
    return frame


def stack_categories(profile: Profile) -> Ints:
    """Return the category of every stack."""
    stacks, of_frame = profile.stacks, profile.frames.category
    rows, givers = _inheriting(profile, stacks.parent, stacks.frame)
    categories = gather(of_frame, stacks.frame)
    categories[rows] = follow(of_frame, givers, profile.default_category)
    return categories


def _inheriting(profile: Profile, parent: Ints, frame: Ints) -> tuple[Ints, Ints]:
    """Return the rows whose frames have no category, and the frames that they get one from."""
    lacking = gather(profile.frames.category < 0, frame)
    rows = np.flatnonzero(lacking)
    return rows, follow(frame, first_above(parent, lacking, rows))


def idle_category(profile: Profile) -> int:
    """Return the category of samples that the idle filter drops, or NONE."""
    return next((i for i, c in enumerate(profile.categories) if c.name == "Idle"), NONE)
