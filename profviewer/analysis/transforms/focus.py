"""Transforms that narrow the tree to a part of it."""

from __future__ import annotations

import functools

import numpy as np

from profviewer.analysis.transforms.base import Argument, Step, TransformKind
from profviewer.analysis.tree.stacks import StackRows
from profviewer.model.forest import nearest
from profviewer.model.table import NONE, follow


def _function(step: Step) -> StackRows:
    return step.rows.only(step.rows_under_chosen())


def _subtree(step: Step) -> StackRows:
    return step.rows.only(step.rows_under_path())


def _inverted_subtree(step: Step) -> StackRows:
    rows, visible = step.rows, step.visible()
    samples = np.flatnonzero(rows.of_sample >= 0)
    at = above = rows.of_sample[samples]
    for key in step.transform.funcs:
        wanted, at = step.funcs.mask([key]), above
        skipped = np.append(~(wanted | visible), False)
        while (climbing := skipped[follow(rows.func, at)]).any():
            at = np.where(climbing, follow(rows.parent, at), at)
        hit = follow(wanted, follow(rows.func, at), False)
        samples, at = samples[hit], at[hit]
        above = rows.parent[at]
    of_sample = np.full_like(rows.of_sample, NONE)
    of_sample[samples] = at
    return rows.replace(of_sample=of_sample).reached()


def _self(step: Step) -> StackRows:
    rows = step.rows
    chosen = step.chosen()[rows.func]
    anchor = nearest(rows.parent, chosen | step.visible()[rows.func])
    cut = rows.replace(parent=np.where(chosen, NONE, rows.parent))
    return cut.only(follow(chosen, anchor, False))


def _category(step: Step) -> StackRows:
    other = np.array([category.name != step.transform.text for category in step.profile.categories])
    return step.rows.without(other[step.rows.category])


_kind = functools.partial(TransformKind, group="focus")
_SUBTREE = "Focus on This Subtree Only"

KINDS = (
    _kind(
        "focus-function",
        Argument.FUNCTION,
        _function,
        "Focus",
        "Focus on Function",
        "f",
        by_path=True,
    ),
    _kind("focus-subtree", Argument.PATH, _subtree, "Focus node", _SUBTREE, "F", by_path=True),
    _kind(
        "focus-subtree-inverted",
        Argument.INVERTED_PATH,
        _inverted_subtree,
        "Focus node (inverted)",
        _SUBTREE,
        "F",
    ),
    _kind(
        "focus-self",
        Argument.FUNCTION,
        _self,
        "Focus self",
        "Focus on Self Time",
        "S",
        by_path=True,
    ),
    _kind(
        "focus-category", Argument.CATEGORY, _category, "Focus category", "Focus on Category", "g"
    ),
)
