"""The answers to one query: trees, function list, and weights per line and per instruction."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable

import numpy as np

from profviewer.analysis.arrays import sum_by
from profviewer.analysis.cache import lazy
from profviewer.analysis.call_costs import CallCosts
from profviewer.analysis.engine import Engine, structure_of
from profviewer.analysis.query import Query, TimeRange
from profviewer.analysis.samples import SampleSet
from profviewer.analysis.tree.call_tree import CallTree, InvertedTree, TopTree, Tree
from profviewer.analysis.tree.inverted import InvertedNodes
from profviewer.analysis.tree.labels import LabelIndex, Weights, weigh_labels
from profviewer.analysis.tree.nodes import CallNodes
from profviewer.analysis.tree.stacks import StackRows
from profviewer.analysis.weighted_stacks import WeightedStacks
from profviewer.model.categories import idle_category
from profviewer.model.metric import Metric
from profviewer.model.table import Bools, Floats, Ints, follow


class View(WeightedStacks):
    """A profile under a query.

    Making one costs nothing. Each answer is computed when first asked for, so ask on a worker.
    """

    def __init__(self, engine: Engine, query: Query, weights: Floats | None = None) -> None:
        """`weights` replaces the weight of each row of `samples`, as comparisons need."""
        self.base_engine = engine
        self.query = query
        self._weights = weights
        super().__init__(engine.by_crate if query.crates else engine)

    def with_query(self, query: Query) -> View:
        return View(self.base_engine, query, self._weights)

    def reweighted(self, weights: Floats) -> View:
        """Return a view with the same node numbers and other weights."""
        return View(self.base_engine, self.query, weights)

    # Samples

    @lazy
    def samples(self) -> SampleSet:
        return self.engine.samples(self.query)

    @property
    def metric(self) -> Metric:
        return self.samples.metric

    @lazy
    def span(self) -> TimeRange | None:
        """The times that count; None for all."""
        selected = self.query.selected_range
        recorded = self.profile.meta.recorded_range if self.samples.in_recorded_range else None
        if selected and recorded:
            return max(selected[0], recorded[0]), min(selected[1], recorded[1])
        return selected or recorded

    @lazy
    def sample_categories(self) -> Ints:
        """The category of each sample's original leaf."""
        givers = self.engine.category_frames(self.query)
        return follow(self.profile.frames.category, givers, self.profile.default_category)

    @lazy
    def sample_subcategories(self) -> Ints:
        return follow(self.profile.frames.subcategory, self.engine.category_frames(self.query), 0)

    @lazy
    def search_matches(self) -> list[Bools]:
        """For each term of the search, the functions that it matches."""
        text, regex = self.query.search, self.query.regex
        return self.engine.cached(("terms", text, regex), lambda: self.funcs.search(text, regex))

    @lazy
    def passing(self) -> Bools:
        """The samples that keep a stack through every filter but the time range."""
        return self.engine.cached(("passing", self._passing_key), self._passing)

    @lazy
    def counted(self) -> Bools:
        return self.passing & self.samples.within(self.span)

    @lazy
    def sample_weights(self) -> Floats:
        return self.counted * (self.samples.weight if self._weights is None else self._weights)

    @lazy
    def total(self) -> float:
        return float(self.sample_weights.sum())

    @lazy
    def denominator(self) -> float:
        """What percentages divide by: the total, unless weights are negative."""
        if self.sample_weights.min(initial=0) >= 0:
            return self.total
        return float(np.abs(self.tip_weights).sum())

    @lazy
    def call_costs(self) -> CallCosts | None:
        if self._weights is not None or not CallCosts.apply_to(self.samples, self.query):
            return None
        return CallCosts.of(self.samples, slice(None), self.counted * 1.0, self.rows)

    def samples_of(self, tips: Ints) -> Bools:
        """Mark the passing samples that end at these tips, such as `tree.tips(node)`."""
        wanted = np.zeros(len(self.nodes.tip_node) + 1, np.bool_)
        wanted[tips] = True
        return wanted[self.nodes.tip_of_sample] & self.passing

    # Trees

    @lazy
    def rows(self) -> StackRows:
        return self.engine.rows(self.query)

    @lazy
    def nodes(self) -> CallNodes:
        return self.engine.nodes(self.query)

    @lazy
    def tip_weights(self) -> Floats:
        def weigh() -> Floats:
            return self.nodes.tip_weights(self.sample_weights)

        # Other weights are for one view only, and dragging a range would flood the cache.
        if self._weights is not None or self.query.selected_range:
            return weigh()
        # One query can have several sets of nodes, each with its own tips: see `LeafView`.
        key = ("tip weights", weakref.ref(self.nodes), self._passing_key)
        return self.engine.cached(key, weigh)

    @lazy
    def call_tree(self) -> CallTree:
        return CallTree(self.nodes, self.tip_weights)

    @lazy
    def inverted_tree(self) -> InvertedTree:
        key = ("inverted", structure_of(self.query))
        nodes = self.engine.cached(key, lambda: InvertedNodes(self.nodes))
        return InvertedTree(nodes, self.tip_weights)

    @property
    def tree(self) -> Tree:
        return self.inverted_tree if self.query.invert else self.call_tree

    def tree_to_depth(self, depth: int | None) -> Tree:
        """Return a tree that has at least `depth` levels, and is quicker to build if it can be."""
        return (None if depth is None else self.top_tree(depth)) or self.tree

    def top_tree(self, levels: int) -> TopTree | None:
        """Return the first levels without building all call nodes; None if the query needs them."""
        query = self.query
        plain = Query(query.threads, query.weight, query.zooms, query.range, crates=query.crates)
        weights = self.samples.weight if self._weights is None else self._weights
        if query.replace(colors=plain.colors) != plain or weights.min(initial=0) < 0:
            return None
        nodes = self.engine.top_nodes(query, levels)
        return TopTree(nodes, nodes.tip_weights(self.sample_weights), levels)

    # Lists

    @lazy
    def functions(self) -> Weights:
        """Weights per function."""
        selfs = sum_by(self.nodes.tip_label, self.tip_weights, len(self.profile.funcs))
        if self.call_costs is not None:
            totals = self.call_costs.function_totals(len(selfs))
            funcs = np.flatnonzero((selfs != 0) | (totals != 0))
            return Weights(funcs, selfs[funcs], totals[funcs])
        return weigh_labels(self.nodes, self.tip_weights, selfs)

    def cached_index(self, key: Hashable, build: Callable[[], LabelIndex]) -> LabelIndex:
        return self.engine.cached(("labels", structure_of(self.query), key), build)

    @property
    def _passing_key(self) -> Hashable:
        query = self.query
        return structure_of(query), query.idle, query.search, query.regex

    def _passing(self) -> Bools:
        query = self.query
        if query.transforms:
            passing = self.nodes.tip_of_sample >= 0  # the nodes may not need the rows
        else:
            passing = (self.rows.of_sample if query.changes_stacks else self.samples.stack) >= 0
        if not query.idle:
            passing &= self.sample_categories != idle_category(self.profile)
        for matches in self.search_matches:
            tips = self.nodes.tips_under(matches[self.nodes.func])
            passing &= follow(tips, self.nodes.tip_of_sample, False)
        return passing
