"""Transforms that take a function out of the stacks, and give its self weight to its caller."""

from __future__ import annotations

import functools

from profviewer.analysis.transforms.base import Argument, Step, TransformKind
from profviewer.analysis.tree.stacks import StackRows


def _function(step: Step) -> StackRows:
    return step.rows.without(step.among_chosen(step.rows.func))


def _node(step: Step) -> StackRows:
    return step.rows.without(step.nodes_at_path()[step.get_nodes().of_row])


_kind = functools.partial(TransformKind, group="merge", by_path=True)

KINDS = (
    _kind(
        "merge-function", Argument.FUNCTION, _function, "Merge", "Merge Function into Callers", "m"
    ),
    _kind("merge-call-node", Argument.PATH, _node, "Merge node", "Merge This Node Only", "M"),
)
