"""The roots of an inverted tree, without building all call nodes."""

from __future__ import annotations

import numpy as np

from profviewer.analysis.cache import lazy
from profviewer.analysis.query import Query
from profviewer.analysis.tree.call_tree import InvertedTree
from profviewer.analysis.tree.inverted import InvertedNodes
from profviewer.analysis.tree.nodes import CallNodes
from profviewer.analysis.view import View
from profviewer.model.table import NONE, Floats, follow, renumber


class LeafView(View):
    """A view in which every stack is cut to its last frame, which inherits no category."""

    @staticmethod
    def suits(query: Query) -> bool:
        """Whether the query leaves stacks as they are, so that self weights stay right."""
        return not (query.changes_stacks or query.search)

    def reweighted(self, weights: Floats) -> View:
        return LeafView(self.base_engine, self.query, weights)

    @lazy
    def nodes(self) -> CallNodes:
        return self.engine.cached(("leaves", self.query.threads, self.query.weight), self._leaves)

    @lazy
    def inverted_tree(self) -> InvertedTree:
        return InvertedTree(InvertedNodes(self.nodes), self.tip_weights)

    def _leaves(self) -> CallNodes:
        profile, default = self.profile, self.profile.default_category
        of_sample = follow(profile.stacks.frame, self.samples.stack)
        sampled = np.zeros(len(profile.frames) + 1, np.bool_)
        sampled[of_sample] = True
        frames = profile.frames.take(np.flatnonzero(sampled[:-1]))
        return CallNodes(
            np.full(len(frames), NONE, np.int32),
            frames.func,
            follow(renumber(sampled[:-1]), of_sample),
            np.where(frames.category < 0, default, frames.category),
            frames.inline_depth > 0,
            default,
        )
