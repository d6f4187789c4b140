"""Transforms that keep or drop whole samples, and leave their stacks as they are."""

from __future__ import annotations

import functools

import numpy as np

from profviewer.analysis.arrays import covered
from profviewer.analysis.transforms.base import Argument, Step, TransformKind
from profviewer.analysis.tree.stacks import StackRows
from profviewer.model.table import NONE, Bools, follow


def _without_function(step: Step) -> StackRows:
    return step.rows.only(~step.rows_under_chosen())


def _with_function(step: Step) -> StackRows:
    return _ending_in(step, step.rows_under_chosen())


def _with_prefix(step: Step) -> StackRows:
    return _ending_in(step, step.rows_under_path())


def _with_leaf(step: Step) -> StackRows:
    return _ending_in(step, step.chosen()[step.rows.func])


def _within_markers(step: Step) -> StackRows:
    return _keep(step, _is_in_marker(step))


def _outside_markers(step: Step) -> StackRows:
    return _keep(step, ~_is_in_marker(step))


def _keep(step: Step, samples: Bools) -> StackRows:
    return step.rows.replace(of_sample=np.where(samples, step.rows.of_sample, NONE)).reached()


def _ending_in(step: Step, rows: Bools) -> StackRows:
    return _keep(step, follow(rows, step.rows.of_sample, False))


def _is_in_marker(step: Step) -> Bools:
    from profviewer.analysis.markers.search import matching_ranges

    samples = step.samples
    starts, ends = matching_ranges(step.profile, samples.threads, step.transform.text)
    order = np.argsort(samples.time, kind="stable")
    times, inside = samples.time[order], np.empty(len(order), np.bool_)
    inside[order] = covered(times.searchsorted(starts), times.searchsorted(ends), len(order))
    return inside


_kind = functools.partial(TransformKind, group="merge")

KINDS = (
    _kind(
        "drop-function",
        Argument.FUNCTION,
        _without_function,
        "Drop",
        "Drop Samples with Function",
        "d",
        by_path=True,
    ),
    _kind(
        "filter-samples",
        Argument.MARKER_SEARCH,
        _within_markers,
        "Within markers",
        "Keep Samples within Markers…",
        "t",
    ),
    _kind("filter-samples-outside", Argument.MARKER_SEARCH, _outside_markers, "Outside markers"),
    _kind("filter-samples-function", Argument.FUNCTION, _with_function, "Only with"),
    _kind("filter-samples-prefix", Argument.PATH, _with_prefix, "Only below"),
    _kind("filter-samples-leaf", Argument.FUNCTION, _with_leaf, "Only ending in"),
)
