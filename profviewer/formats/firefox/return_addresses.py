"""Moves return addresses back into the call instruction, for files that hold them raw."""

from __future__ import annotations

import numpy as np

from profviewer.model.profile import Profile
from profviewer.model.references import keep_rows, referenced
from profviewer.model.table import NONE, Ints, follow
from profviewer.model.tables import Frames, Stacks
from profviewer.model.validate import check_references


def adjust_return_addresses(profile: Profile) -> Profile:
    """Subtract 1 from every address except that of a sample's innermost frame.

    The address after a call may belong to the next line, or to another inlined function.
    """
    check_references(profile)
    frames, stacks = profile.frames, profile.stacks
    movable = frames.address > 0
    if not movable.any():
        return profile
    sampled = np.zeros(len(stacks) + 1, np.bool_)
    for thread in profile.threads:
        sampled[thread.samples.stack] = True
    # Every existing row becomes a caller. Samples move to copies that keep the exact address.
    leaves = np.flatnonzero(sampled[:-1] & movable[stacks.frame])
    exact, leaf_frames = np.unique(stacks.frame[leaves], return_inverse=True)
    moved = np.arange(len(stacks), dtype=np.int32)
    moved[leaves] = len(stacks) + np.arange(len(leaves))
    profile = profile.replace(
        frames=Frames.concat(
            [frames.replace(address=frames.address - movable), frames.take(exact)]
        ),
        stacks=Stacks.concat(
            [stacks, stacks.take(leaves).replace(frame=len(frames) + leaf_frames)]
        ),
        threads=tuple(
            t.replace(samples=t.samples.replace(stack=follow(moved, t.samples.stack, NONE)))
            for t in profile.threads
        ),
    )
    return _without_replaced_rows(profile, leaves, exact)


def _without_replaced_rows(profile: Profile, stacks: Ints, frames: Ints) -> Profile:
    """Drop those of the copied rows that no caller uses, so no made-up address is looked up."""
    used = referenced(profile, "stacks")
    used[profile.stacks.parent[profile.stacks.parent >= 0]] = True
    kept = np.ones(len(used), np.bool_)
    kept[stacks] = used[stacks]
    profile = keep_rows(profile, "stacks", kept)
    kept = np.ones(len(profile.frames), np.bool_)
    kept[frames] = referenced(profile, "frames")[frames]
    return keep_rows(profile, "frames", kept)
