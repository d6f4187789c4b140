"""The one path from samples to weights per line, per instruction, and per any other label."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from profviewer.analysis.call_costs import CallCosts
from profviewer.analysis.engine import Engine
from profviewer.analysis.funcs import first_collapsed_func
from profviewer.analysis.tree.labels import LabelIndex, Weights
from profviewer.analysis.tree.stacks import StackRows
from profviewer.model.forest import nearest
from profviewer.model.function_names import base_name
from profviewer.model.metric import Metric
from profviewer.model.table import (
    NONE,
    Bools,
    Floats,
    Ints,
    distinct_values,
    follow,
    gather,
    is_among,
)

LineGroups = tuple[Ints, Ints]
"""Line numbers, ascending, and the label (or NONE) of each."""


class WeightedStacks(ABC):
    """Stacks as a query leaves them, with their samples' weights: a `View`, or a compared run.

    Frame, function and source numbers are those of `profile`.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.profile = engine.profile
        self.funcs = engine.funcs

    @property
    @abstractmethod
    def metric(self) -> Metric: ...

    @property
    def unit(self) -> str:
        return self.metric.unit

    @property
    @abstractmethod
    def rows(self) -> StackRows: ...

    @property
    @abstractmethod
    def sample_weights(self) -> Floats:
        """Each sample's weight; 0 if it does not count."""

    @property
    @abstractmethod
    def call_costs(self) -> CallCosts | None:
        """What totals come from, if not from the stacks."""

    @abstractmethod
    def cached_index(self, key: Hashable, build: Callable[[], LabelIndex]) -> LabelIndex:
        """Remember an index for as long as the rows stay the same, whatever the weights."""

    def row_weights(self, key: Hashable, labels: Callable[[], Ints]) -> Weights:
        """Return the weights per label, given one (or NONE) for each row. `key` names `labels`."""
        index = self.cached_index(key, lambda: LabelIndex(self.rows, labels()))
        return index.weigh(self.sample_weights)

    def code_weights(self, key: Hashable, labels: Callable[[], Ints]) -> Weights:
        """The same for machine code, given a label for each frame."""
        return self._place_weights(
            key, lambda: np.where(self._in_machine_code(), gather(labels(), self.rows.frame), NONE)
        )

    def line_weights(
        self, sources: tuple[int, ...], funcs: Sequence[int] = (), groups: LineGroups | None = None
    ) -> Weights:
        """Return the weights per line of a file, or per group of lines.

        `sources` are the rows that stand for the file. Every function in it counts, except that
        `funcs` have their lines to themselves: a template's other instances share them.
        """

        def labels() -> Ints:
            source, line = self.engine.positions_in(sources)
            line = np.where(np.isin(source, sources) & (line > 0), line, NONE)
            line[self._sharing_lines(funcs, line)] = NONE
            if groups is not None:
                numbers, group = groups
                line = follow(
                    group, np.where(np.isin(line, numbers), numbers.searchsorted(line), NONE)
                )
            return np.where(self._collapsed(), NONE, gather(line, self.rows.frame))

        return self._place_weights(
            ("lines", sources, tuple(funcs), *(a.tobytes() for a in groups or ())), labels
        )

    def instruction_weights(self, frames: Ints, starts: Ints, group: Ints) -> Weights:
        """Return the weights of a machine function's frames, per group of its instructions.

        `starts` has the instructions' addresses, ascending, and `group` their labels or NONE.
        """

        def labels() -> Ints:
            # A caller's address is inside its call, so a hit goes to the instruction that holds it.
            held_by = starts.searchsorted(self.profile.frames.address[frames], side="right") - 1
            of_frame = np.full(len(self.profile.frames), NONE, np.int32)
            of_frame[frames] = follow(group, held_by)
            return of_frame

        key = ("instructions", frames.tobytes(), starts.tobytes(), group.tobytes())
        return self.code_weights(key, labels)

    def _place_weights(self, key: Hashable, labels: Callable[[], Ints]) -> Weights:
        costs = self.call_costs
        return self.row_weights(key, labels) if costs is None else costs.code_weights(labels())

    def _sharing_lines(self, funcs: Sequence[int], line: Ints) -> Ints:
        """Return other functions' frames on a line of these, and all of their other instances'."""
        func = self.profile.frames.func
        is_ours = np.isin(func, funcs)
        others = np.flatnonzero(~is_ours & (line != NONE))
        shared = is_among(line[others], line[is_ours])
        ours = {base_name(self.profile.func_name(each)) for each in funcs}
        sharers = distinct_values(func[others[shared]]).tolist()
        instances = [each for each in sharers if base_name(self.profile.func_name(each)) in ours]
        return others[shared | np.isin(func[others], instances)]

    def _collapsed(self) -> Bools:
        """Mark the rows that stand for a whole resource, and so for no line."""
        return self.rows.func >= first_collapsed_func(self.profile)

    def _in_machine_code(self) -> Bools:
        """A collapsed row keeps its instruction if it is inlined into a function that stays."""
        stays = ~self._collapsed()
        if stays.all():
            return stays
        frames, frame = self.profile.frames, self.rows.frame
        address = gather(frames.address, frame)
        host_address = follow(address, nearest(self.rows.parent, stays))
        return stays | (gather(frames.inline_depth > 0, frame) & (host_address == address))
