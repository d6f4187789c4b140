"""The stacks that some samples reach, as transforms and filters have left them."""

from __future__ import annotations

import numpy as np

from profviewer.analysis.cache import lazy
from profviewer.frozen import frozen
from profviewer.model.categories import category_frames
from profviewer.model.forest import Runs, first_above, nearest, with_ancestors
from profviewer.model.profile import Profile
from profviewer.model.record import Record
from profviewer.model.table import NONE, Bools, Ints, follow, gather, renumber


@frozen(eq=False)
class StackRows(Record):
    """A stack table that transforms rewrite: each row is a frame and the row that called it."""

    parent: Ints  # an earlier row, or NONE
    frame: Ints
    func: Ints  # the frame's, unless its resource was collapsed
    category: Ints  # derived before any transform, and never again
    of_sample: Ints  # each sample's row; NONE if it has no stack or was dropped

    @lazy
    def runs(self) -> Runs:
        return Runs(self.parent)

    def only(self, kept: Bools) -> StackRows:
        """Keep these rows. Other rows' samples are dropped, and their children become roots."""
        if 2 * np.count_nonzero(kept) > len(kept):
            return self._rebuilt(kept, renumber(kept))
        rows = np.flatnonzero(kept)  # for a few, their numbers are quicker than the mask
        numbers = np.full(len(kept), NONE, np.int32)
        numbers[rows] = np.arange(len(rows), dtype=np.int32)
        return self._rebuilt(rows, numbers)

    def without(self, removed: Bools) -> StackRows:
        """Splice these rows out. Their samples and children go to the nearest kept ancestor."""
        if not removed.any():
            return self
        kept, gone = ~removed, np.flatnonzero(removed)
        numbers = renumber(kept)
        if 8 * len(gone) > len(kept):
            return self._rebuilt(np.flatnonzero(kept), follow(numbers, nearest(self.parent, kept)))
        numbers[gone] = follow(numbers, first_above(self.parent, removed, gone))
        return self._rebuilt(kept, numbers)

    def given_to(self, kept: Bools, otherwise: int) -> StackRows:
        """Like `without` the other rows, but no sample is dropped.

        One that has no kept ancestor keeps its last frame, as a root with the function `otherwise`.
        """
        keeper = nearest(self.parent, kept)
        ends = self.of_sample[self.of_sample >= 0]
        is_stray = np.zeros(len(kept), np.bool_)
        is_stray[ends[keeper[ends] < 0]] = True
        return self.replace(
            parent=follow(keeper, self.parent),
            func=np.where(is_stray, np.int32(otherwise), self.func),
            of_sample=np.where(
                follow(is_stray, self.of_sample, False),
                self.of_sample,
                follow(keeper, self.of_sample),
            ),
        ).only(kept | is_stray)

    def reached(self) -> StackRows:
        """Keep only the rows that some sample leads to."""
        return self.only(with_ancestors(self.parent, self.of_sample))

    def _rebuilt(self, rows: Bools | Ints, old_to_new: Ints) -> StackRows:
        return StackRows(
            follow(old_to_new, self.parent[rows]),
            self.frame[rows],
            self.func[rows],
            self.category[rows],
            follow(old_to_new, self.of_sample),
        )


def reach_stacks(
    profile: Profile, stacks: Ints, longest: int | None = None
) -> tuple[StackRows, Ints]:
    """Copy out what these samples' stacks need. Also returns the frame that colours each sample.

    `longest` is a bound on their number of frames, if one is known.
    """
    parent = profile.stacks.parent[: stacks.max(initial=NONE) + 1]
    kept = with_ancestors(parent, stacks, longest)
    numbers, frame = renumber(kept), profile.stacks.frame[: len(parent)][kept]
    parent, stacks = follow(numbers, parent[kept]), follow(numbers, stacks)
    coloring = category_frames(profile, parent, frame)
    category = follow(profile.frames.category, coloring, profile.default_category)
    rows = StackRows(parent, frame, gather(profile.frames.func, frame), category, stacks)
    return rows, follow(coloring, stacks)


def cut_stacks(profile: Profile, stacks: Ints, length: int) -> Ints:
    """Return each stack's first `length` frames from the root, as a stack."""
    parent = profile.stacks.parent[: stacks.max(initial=NONE) + 1]
    runs = Runs(parent)
    depth = runs.depths()
    # A deep run stands for the row at which its line leaves the shallow runs. So only the shallow
    # runs, and those that hang on them, need a cut of their own.
    is_near = follow(depth < length, runs.parent, True)
    near = np.flatnonzero(is_near)
    is_shallow = depth[near] < length
    run = np.where(is_shallow, near, runs.parent[near])
    last_kept = follow(runs.start, run) - follow(depth, run) + (min(length, len(parent)) - 1)
    cut = np.empty(len(depth), np.int32)
    cut[near] = np.where(is_shallow, last_kept, np.minimum(runs.above[near], last_kept))
    cut = gather(cut, nearest(runs.parent, is_near))
    # A deep run's rows all come after its cut, so the minimum serves both kinds.
    return np.minimum(stacks, follow(cut, follow(runs.of_row, stacks)))
