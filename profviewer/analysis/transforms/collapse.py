"""Transforms that make several frames of a stack into one."""

from __future__ import annotations

import functools

import numpy as np

from profviewer.analysis.funcs import first_collapsed_func
from profviewer.analysis.transforms.base import Argument, Step, TransformKind
from profviewer.analysis.tree.stacks import StackRows
from profviewer.model.forest import nearest
from profviewer.model.table import NONE, Bools, follow


def _subtree(step: Step) -> StackRows:
    return step.rows.without(follow(step.rows_under_chosen(), step.rows.parent, False))


def _resource(step: Step) -> StackRows:
    profile, rows = step.profile, step.rows
    names = profile.texts(profile.resources.name)
    named = np.array([name == step.transform.text for name in names], np.bool_)
    if not named.any():
        return rows
    chosen = follow(named, profile.funcs.resource, False)[rows.func]
    func = np.where(chosen, np.int32(first_collapsed_func(profile) + named.argmax()), rows.func)
    return _collapse_runs(rows.replace(func=func), chosen, step.visible()[func])


def _recursion(step: Step) -> StackRows:
    chosen = step.chosen()[step.rows.func]
    return _collapse_runs(step.rows, chosen, chosen)


def _direct_recursion(step: Step) -> StackRows:
    func = step.rows.func
    return _collapse_runs(step.rows, step.chosen()[func], step.visible()[func])


def _collapse_runs(rows: StackRows, chosen: Bools, barrier: Bools) -> StackRows:
    """Hang each chosen row on the parent of the first of its run. A barrier row ends a run."""
    above = follow(nearest(rows.parent, chosen | barrier), rows.parent)
    link = np.where(chosen & follow(chosen, above, False), above, NONE)
    return rows.replace(parent=rows.parent[nearest(link, link == NONE)]).reached()


_kind = functools.partial(TransformKind, group="collapse")

KINDS = (
    _kind(
        "collapse-function-subtree",
        Argument.FUNCTION,
        _subtree,
        "Collapse subtree",
        "Collapse Function",
        "c",
        by_path=True,
    ),
    _kind("collapse-resource", Argument.RESOURCE, _resource, "Collapse", "Collapse Resource", "C"),
    _kind(
        "collapse-recursion",
        Argument.FUNCTION,
        _recursion,
        "Collapse recursion",
        "Collapse Recursion",
        "r",
    ),
    _kind(
        "collapse-direct-recursion",
        Argument.FUNCTION,
        _direct_recursion,
        "Collapse direct recursion",
        "Collapse Direct Recursion",
        "R",
    ),
)
