"""What each process had mapped at each time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from profviewer.formats.importers.perf_data.ranges import Ranges
from profviewer.formats.importers.perf_data.side_band import Change, Mapping, TaskFork, TaskNaming
from profviewer.formats.importers.perf_data.timeline import Timeline
from profviewer.model.table import NONE, Bools, Ints, follow

_MOST_ANCESTORS = 256


@dataclass(eq=False, repr=False)
class Space:
    """A process from its fork or exec to its next exec."""

    pid: int
    start: int
    parent: int = NONE  # the space that it was forked from, or that exec replaced
    is_exec: bool = False
    mappings: list[Mapping] = field(default_factory=list)


def spaces_of(changes: Sequence[Change]) -> list[Space]:
    """`changes` are in order of time."""
    spaces: list[Space] = []
    current: dict[int, int] = {}

    def begin(space: Space) -> None:
        current[space.pid] = len(spaces)
        spaces.append(space)

    for change in changes:
        pid, time = change.pid, change.time
        if isinstance(change, Mapping):
            if pid not in current:
                begin(Space(pid, 0))
            spaces[current[pid]].mappings.append(change)
        elif isinstance(change, TaskNaming) and change.is_exec:
            begin(Space(pid, time, current.get(pid, NONE), is_exec=True))
        elif isinstance(change, TaskFork) and pid != change.parent_pid and not change.was_running:
            begin(Space(pid, time, current.get(change.parent_pid, NONE)))
    return spaces


def find_spaces(spaces: Sequence[Space], pid: Ints, time: Ints) -> Ints:
    return Timeline([s.pid for s in spaces], [s.start for s in spaces]).latest(pid, time)


class Region(NamedTuple):
    """Addresses that hold a part of an image: a file, or a list of generated functions."""

    space: int
    time: int
    start: int
    size: int
    image: int
    offset: int  # of `start`, in the image


class Memory:
    """Finds the image at an address.

    A *moment* is a space between two of its changes, as a sample in the kernel or outside it
    sees it. Samples of one moment that have one chain have one stack.
    """

    def __init__(
        self, spaces: Sequence[Space], mapped: Sequence[Region], generated: Sequence[Region]
    ) -> None:
        """`generated` code counts where `mapped` has nothing, or an image that can hold it."""
        births = [Region(at, space.start, 0, 0, NONE, 0) for at, space in enumerate(spaces)]
        regions = [*births, *mapped, *generated]
        self._changes = Timeline([r.space for r in regions], [r.time for r in regions])
        order = self._changes.order
        self._rank = np.argsort(order)
        self._space, self._image = (
            np.array([(r.space, r.image) for r in regions], np.int64).reshape(-1, 2)[order].T
        )
        self._start, size, self._offset = (
            np.array([(r.start, r.size, r.offset) for r in regions], np.uint64)
            .reshape(-1, 3)[order]
            .T
        )
        is_generated = order >= len(births) + len(mapped)
        self._mapped, self._generated = (
            Ranges(self._space, self._start, self._start + size * wanted)
            for wanted in (~is_generated, is_generated)
        )
        self._has_generated = bool(generated)
        self._is_exec = np.array([space.is_exec for space in spaces], np.bool_)
        parents, starts = np.array([(s.parent, s.start) for s in spaces], int).reshape(-1, 2).T
        self._inherited = self._change_at(parents, starts)
        self.address_bits = int((self._start + size).max(initial=1) - 1).bit_length()

    def _change_at(self, space: Ints, time: Ints) -> Ints:
        return follow(self._rank, self._changes.latest(space, time))

    def moments(self, space: Ints, time: Ints, in_kernel: Bools) -> Ints:
        """Negative for a process of which nothing is known."""
        return 2 * self._change_at(space, time) + in_kernel

    def find(self, moment: Ints, address: Ints, holds_generated: Bools) -> tuple[Ints, Ints]:
        """Return each address's image, or NONE, and its offset there."""
        row = self._row(self._mapped, moment, address)
        if self._has_generated:
            asked = np.flatnonzero(follow(holds_generated, follow(self._image, row), True))
            generated = self._row(self._generated, moment[asked], address[asked])
            row[asked] = np.where(generated >= 0, generated, row[asked])
        offset = address - follow(self._start, row, 0) + follow(self._offset, row, 0)
        return follow(self._image, row), offset

    def _row(self, ranges: Ranges, moment: Ints, address: Ints) -> Ints:
        found = np.full(len(address), NONE)
        asked = np.flatnonzero(moment >= 0)
        change = moment[asked] >> 1
        for _ in range(_MOST_ANCESTORS):
            if not len(asked):
                break
            space = self._space[change]
            found[asked] = row = ranges.find(space, address[asked], change + 1)
            change = self._inherited[space]
            # While the kernel carries out an exec, the registers are still the old program's.
            goes_on = (row < 0) & (change >= 0) & (~self._is_exec[space] | (moment[asked] & 1 > 0))
            asked, change = asked[goes_on], change[goes_on]
        return found
