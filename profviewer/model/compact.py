"""Dropping the rows that nothing uses. No number changes."""

from __future__ import annotations

import numpy as np

from profviewer.model.forest import with_ancestors
from profviewer.model.profile import Profile
from profviewer.model.references import SHARED_TABLES, keep_rows, referenced


def compact(profile: Profile) -> Profile:
    """Keep only what samples, allocations and markers lead to."""
    sampled = np.flatnonzero(referenced(profile, "stacks"))
    profile = keep_rows(profile, "stacks", with_ancestors(profile.stacks.parent, sampled))
    return drop_unused(profile, *SHARED_TABLES[1:], "libs", "strings")


def drop_unused(profile: Profile, *names: str) -> Profile:
    """Drop the unreferenced rows of these tables, in this order."""
    for name in names:
        profile = keep_rows(profile, name, referenced(profile, name))
    return profile
