"""Self and total weight per label: per function, line, instruction, library or category."""

from __future__ import annotations

import numpy as np

from profviewer.analysis.arrays import sum_by
from profviewer.analysis.tree.nodes import PathIndex
from profviewer.analysis.tree.stacks import StackRows
from profviewer.frozen import frozen
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Bools, Floats, Ints, follow, sort_keys


@frozen(eq=False)
class Weights:
    """Self and total weight of each label that has any, by label. A total counts a sample once."""

    label: Ints
    self: Floats
    total: Floats

    def __len__(self) -> int:
        return len(self.label)

    def take(self, rows: Ints | Bools) -> Weights:
        return Weights(self.label[rows], self.self[rows], self.total[rows])

    def at(self, labels: Ints) -> Weights:
        """Return the weights of just these labels, 0 for any that has none. Ours must ascend."""
        rows = np.where(np.isin(labels, self.label), self.label.searchsorted(labels), NONE)
        return Weights(labels, np.append(self.self, 0)[rows], np.append(self.total, 0)[rows])

    def by_self(self) -> Weights:
        own, total = np.abs(self.self), np.abs(self.total)
        size = max(own.max(initial=0), total.max(initial=0)) + 1
        if size < 2**31 and all(np.array_equal(each, np.rint(each)) for each in (own, total)):
            # Counts make one key, which sorts several times faster than two.
            own, total = ((size - 1 - each).astype(np.int64) for each in (own, total))
            return self.take(sort_keys(own * int(size) + total)[1])
        return self.take(np.lexsort((-total, -own)))

    def as_dict(self) -> dict[int, tuple[float, float]]:
        """Return {label: (self, total)}."""
        pairs = zip(self.self.tolist(), self.total.tolist(), strict=True)
        return dict(zip(self.label.tolist(), pairs, strict=True))


def weigh_labels(index: PathIndex, tips: Floats, selfs: Floats) -> Weights:
    """List the labels of an index under these tip weights, given every label's self."""
    totals = index.label_totals(tips, len(selfs))
    cancels = tips.min(initial=0) < 0
    present = index.label_totals(np.abs(tips), len(selfs)) if cancels else totals
    labels = np.flatnonzero((present != 0) | (selfs != 0))
    return Weights(labels, selfs[labels], totals[labels])


class LabelIndex:
    """Weighs any labelling of stack rows; NONE is no label. Self needs the leaf to be labelled."""

    def __init__(self, rows: StackRows, label: Ints) -> None:
        kept = label != NONE
        labelled = np.flatnonzero(kept)
        # A row that repeats its parent's label adds to no total.
        kept[labelled] = label.take(labelled) != follow(label, rows.parent.take(labelled))
        labelled = labelled[kept.take(labelled)]
        parent, of_sample = rows.runs.nearest_ranks(
            kept, rows.parent.take(labelled), rows.of_sample
        )
        self._labels, numbers = np.unique(label.take(labelled), return_inverse=True)
        self._index = PathIndex(parent, numbers, of_sample)
        leaf = follow(label, rows.of_sample)
        self._leaf = np.where(leaf == NONE, NONE, self._labels.searchsorted(leaf)).astype(np.int32)

    def weigh(self, sample_weights: Floats) -> Weights:
        selfs = sum_by(self._leaf, sample_weights, len(self._labels))
        found = weigh_labels(self._index, self._index.tip_weights(sample_weights), selfs)
        return Weights(self._labels[found.label], found.self, found.total)


def generated_positions(profile: Profile) -> tuple[Ints, Ints]:
    """Return each frame's script and line before a source map led to another file, or NONE."""
    frames, funcs, locations = profile.frames, profile.funcs, profile.locations
    source = follow(locations.source, funcs.generated)
    source[source == funcs.source] = NONE
    declared = follow(locations.line, funcs.generated)[frames.func]
    return source[frames.func], np.where(frames.line >= 0, frames.line, declared)


def frame_positions(profile: Profile) -> tuple[Ints, Ints]:
    """Return each frame's source and line. A position from a source map wins."""
    frames, funcs, locations = profile.frames, profile.funcs, profile.locations
    source = funcs.source[frames.func]
    line = np.where(frames.line >= 0, frames.line, funcs.line[frames.func])
    if len(locations):
        original = np.where(frames.original >= 0, frames.original, funcs.original[frames.func])
        source = np.where(original >= 0, locations.source[original], source)
        line = np.where(original >= 0, locations.line[original], line)
    return source, line
