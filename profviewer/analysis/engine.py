"""The stages from a profile to call nodes, each cached on only the query fields that it reads."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeVar

import numpy as np

from profviewer.analysis.cache import StageCache, lazy
from profviewer.analysis.frame_filters.mine import MINE
from profviewer.analysis.funcs import (
    FuncIndex,
    first_collapsed_func,
    outside_func,
    with_collapsed_funcs,
)
from profviewer.analysis.own_language import is_hidden_by_runtime
from profviewer.analysis.owners.ownership import OUTSIDE_NAME
from profviewer.analysis.query import Query, TimeRange, Transform
from profviewer.analysis.samples import SampleSet
from profviewer.analysis.threads import ThreadChoice, choose_threads
from profviewer.analysis.transforms.base import Step
from profviewer.analysis.transforms.kinds import TRANSFORMS
from profviewer.analysis.tree.labels import frame_positions, generated_positions
from profviewer.analysis.tree.nodes import CallNodes, RegroupedNodes
from profviewer.analysis.tree.stacks import StackRows, cut_stacks, reach_stacks
from profviewer.analysis.weights.kinds import select_samples
from profviewer.errors import ProfileError
from profviewer.model.forest import nearest
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Bools, Ints, follow, gather

T = TypeVar("T")

NO_TRANSFORMS = "a transform needs whole stacks, and this profile has pairs of caller and callee"
NO_CALLERS = (
    "giving time to your own code needs whole stacks, and this profile has pairs of caller and "
    "callee"
)

_LEAST_CACHE_BYTES = 1 << 30
# Room for a few transforms beside the untransformed stages, which each new one starts from.
_CACHE_BYTES_PER_STACK = 100


def structure_of(query: Query) -> Query:
    """Keep the fields that shape the call nodes. The others only choose among samples."""
    return Query(
        threads=query.threads,
        weight=query.weight,
        fold_inlines=query.fold_inlines,
        transforms=query.transforms,
        only=query.only,
    )


def _before_filter(query: Query) -> Query:
    """Return the query of the rows that the frame filter is given. Only folding looks ahead."""
    return query if query.fold_inlines and query.only == MINE else query.replace(only="all")


def _names_outside(transform: Transform) -> bool:
    return any(key.name == OUTSIDE_NAME for key in transform.funcs)


class Engine:
    """Holds one profile's cached results. Safe to use from several threads; see `View`."""

    def __init__(self, profile: Profile, collapsed: Profile | None = None) -> None:
        self._plain = profile
        self.profile = collapsed or with_collapsed_funcs(profile)
        self.funcs = FuncIndex(self.profile)
        self._cache = StageCache(
            max(_LEAST_CACHE_BYTES, _CACHE_BYTES_PER_STACK * len(profile.stacks))
        )

    def __reduce__(self) -> tuple[type[Engine], tuple[Profile, Profile]]:
        """A pickle has the profile and what is remembered `per_profile`, but no stages."""
        return Engine, (self._plain, self.profile)

    @lazy
    def full_range(self) -> TimeRange:
        return self.profile.full_range()

    @lazy
    def thread_choice(self) -> ThreadChoice:
        return choose_threads(self.profile)

    @lazy
    def positions(self) -> tuple[Ints, Ints]:
        """Each frame's source and line."""
        return frame_positions(self.profile)

    def positions_in(self, sources: tuple[int, ...]) -> tuple[Ints, Ints]:
        """The same, but frames that were mapped away from these scripts are back in them."""
        if not np.isin(
            follow(self.profile.locations.source, self.profile.funcs.generated), sources
        ).any():
            return self.positions
        script, line = generated_positions(self.profile)
        back = np.isin(script, sources)
        return np.where(back, script, self.positions[0]), np.where(back, line, self.positions[1])

    @lazy
    def by_crate(self) -> Engine:
        from profviewer.analysis.crates import with_crate_resources

        return Engine(with_crate_resources(self._plain))

    def default_query(self) -> Query:
        return Query(threads=self.thread_choice.selected)

    def window_query(self) -> Query:
        """Return what the window opens on: the same object at each call."""
        return self._window_query

    @lazy
    def _window_query(self) -> Query:
        query = self.default_query()
        if self.thread_choice.opens_on_all:
            query = Query(threads=tuple(range(len(self.profile.threads))))
        return query.replace(only="js") if is_hidden_by_runtime(self.profile) else query

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Remember any result that depends only on the profile and the key."""
        return self._cache.get(key, compute)

    def samples(self, query: Query) -> SampleSet:
        key = ("samples", query.threads, query.weight)
        return self.cached(key, lambda: select_samples(self.profile, query.threads, query.weight))

    def category_frames(self, query: Query) -> Ints:
        """Return the frame that gives each sample its category; NONE for the default."""
        return self._reached(query)[1]

    def rows(self, query: Query) -> StackRows:
        query = structure_of(query)
        if query.only != "all":
            return self.cached(("rows", query), lambda: self._filtered(query))
        return self._unfiltered(query)

    def nodes(self, query: Query) -> CallNodes:
        query = structure_of(query)
        return self.cached(("nodes", query), lambda: self._nodes(query))

    def top_nodes(self, query: Query, depth: int) -> CallNodes:
        """Quickly build nodes that are right to this depth, if the query changes no stack."""

        def build() -> CallNodes:
            # One level more takes the samples of everything deeper, so that self stays right.
            stacks = cut_stacks(self.profile, self.samples(query).stack, depth + 1)
            return self._index(reach_stacks(self.profile, stacks, depth + 1)[0])

        return self.cached(("top", query.threads, query.weight, depth), build)

    def inlined(self, rows: StackRows) -> Bools:
        inlined = gather(self.profile.frames.inline_depth > 0, rows.frame)
        return np.logical_and(inlined, rows.func < first_collapsed_func(self.profile), out=inlined)

    def _nodes(self, query: Query) -> CallNodes:
        """Start from the nodes before the last transform if they are at hand and will serve."""
        if query.transforms and query.only == "all" and not self.profile.lacks_stacks:
            transform = query.transforms[-1]
            before = query.replace(transforms=query.transforms[:-1])
            kind, old = TRANSFORMS[transform.kind], self._cache.peek(("nodes", before))
            if old is not None and kind.by_path and not _names_outside(transform):
                rows, own = old.as_rows()
                samples = self.samples(query)
                step = Step(transform, rows, lambda: own, samples, self.profile, self.funcs)
                return RegroupedNodes(old, kind.apply(step))
        return self._index(self.rows(query))

    def _reached(self, query: Query) -> tuple[StackRows, Ints]:
        key = ("reached", query.threads, query.weight)
        return self.cached(key, lambda: reach_stacks(self.profile, self.samples(query).stack))

    def _filtered(self, query: Query) -> StackRows:
        rows = self._unfiltered(query)
        if query.only == MINE:
            return self._given_to_mine(rows)
        return rows.without(gather(~self.funcs.shown_by(query.only), rows.func))

    def _given_to_mine(self, rows: StackRows) -> StackRows:
        if self.profile.lacks_stacks:
            raise ProfileError(NO_CALLERS)
        is_mine = gather(self.funcs.shown_by(MINE), rows.func)
        return rows.given_to(is_mine, outside_func(self.profile))

    def _unfiltered(self, query: Query) -> StackRows:
        query = _before_filter(query)
        if query.transforms:
            return self.cached(("unfiltered", query), lambda: self._transformed(query))
        rows = self._reached(query)[0]
        if query.fold_inlines:
            return self.cached(("unfiltered", query), lambda: self._folded(rows, query))
        return rows

    def _folded(self, rows: StackRows, query: Query) -> StackRows:
        inlined = self.inlined(rows)
        if query.only == MINE:
            # Folded into a library's function, such as a sort, the user's code would be lost.
            is_mine = gather(self.funcs.shown_by(MINE), rows.func)
            holder = follow(nearest(rows.parent, is_mine | ~inlined), rows.parent)
            inlined &= ~is_mine | follow(is_mine, holder, False)
        return rows.without(inlined)

    def _transformed(self, query: Query) -> StackRows:
        if self.profile.lacks_stacks:
            raise ProfileError(NO_TRANSFORMS)
        before = query.replace(transforms=query.transforms[:-1])
        transform, rows = query.transforms[-1], self._unfiltered(before)

        def applied(to: StackRows) -> StackRows:
            is_cached = to is rows and before.only == "all"
            nodes = partial(self.nodes, before) if is_cached else partial(self._index, to)
            step = Step(transform, to, nodes, self.samples(query), self.profile, self.funcs)
            return TRANSFORMS[transform.kind].apply(step)

        if not _names_outside(transform):
            return applied(rows)
        # Only the filter makes that function, so a transform of it can just choose among samples.
        is_kept = applied(self._given_to_mine(rows)).of_sample >= 0
        return rows.replace(of_sample=np.where(is_kept, rows.of_sample, NONE)).reached()

    def _index(self, rows: StackRows) -> CallNodes:
        inlined, default = self.inlined(rows), self.profile.default_category
        return CallNodes(rows.parent, rows.func, rows.of_sample, rows.category, inlined, default)
