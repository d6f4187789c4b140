"""The transforms. Each turns stack rows into new stack rows; docs/numbers.md has the rules."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from profviewer.analysis.arrays import covered
from profviewer.analysis.query import Transform
from profviewer.analysis.samples import SampleSet
from profviewer.analysis.transforms.funcs import FuncIndex
from profviewer.analysis.tree.nodes import ROOT, CallNodes
from profviewer.analysis.tree.stacks import StackRows
from profviewer.model.forest import nearest
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Bools, Ints, follow, gather
from profviewer.model.tables import Funcs, ResourceKind


def with_collapsed_funcs(profile: Profile) -> Profile:
    """Append the function that each resource collapses into, in the resources' order."""
    resources = profile.resources
    collapsed = Funcs(
        name=resources.name,
        resource=np.arange(len(resources)),
        is_js=resources.kind >= ResourceKind.ADDON,
    )
    return profile.replace(funcs=Funcs.concat([profile.funcs, collapsed]))


def first_collapsed_func(profile: Profile) -> int:
    return len(profile.funcs) - len(profile.resources)


@dataclass(frozen=True)
class Step:
    """One transform and what it works on."""

    transform: Transform
    rows: StackRows
    get_nodes: Callable[[], CallNodes]  # of `rows`; built only if needed
    samples: SampleSet
    profile: Profile  # `with_collapsed_funcs`
    funcs: FuncIndex

    def apply(self) -> StackRows:
        return _KINDS[self.transform.kind](self)

    def chosen(self) -> Bools:
        return self.funcs.mask(self.transform.funcs)

    def visible(self) -> Bools:
        return self.funcs.shown_by(self.transform.only)

    def rows_under_chosen(self) -> Bools:
        nodes = self.get_nodes()
        return nodes.rows_under(gather(self.chosen(), nodes.func))


def _nodes_at_path(step: Step) -> Bools:
    nodes, visible = step.get_nodes(), step.visible()
    matched: Ints = np.array([ROOT])
    for key in step.transform.funcs:
        wanted, found, open_nodes = step.funcs.find(key), [matched[:0]], matched
        while len(open_nodes):
            children = nodes.expand(open_nodes)[1]
            hit = np.isin(nodes.func[children], wanted)
            found.append(children[hit])
            open_nodes = children[~hit & ~visible[nodes.func[children]]]
        matched = np.concatenate(found)
    flagged = np.zeros(len(nodes) + 1, np.bool_)
    flagged[matched] = True
    return flagged[:-1]


def _rows_under_path(step: Step) -> Bools:
    return step.get_nodes().rows_under(_nodes_at_path(step))


def _focus_subtree_inverted(step: Step) -> StackRows:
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


def _focus_self(step: Step) -> StackRows:
    rows = step.rows
    chosen = step.chosen()[rows.func]
    anchor = nearest(rows.parent, chosen | step.visible()[rows.func])
    cut = rows.replace(parent=np.where(chosen, NONE, rows.parent))
    return cut.only(follow(chosen, anchor, False))


def _focus_category(step: Step) -> StackRows:
    other = np.array([category.name != step.transform.text for category in step.profile.categories])
    return step.rows.without(other[step.rows.category])


def _collapse_runs(rows: StackRows, chosen: Bools, barrier: Bools) -> StackRows:
    """Hang each chosen row on the parent of the first of its run. A barrier row ends a run."""
    above = follow(nearest(rows.parent, chosen | barrier), rows.parent)
    link = np.where(chosen & follow(chosen, above, False), above, NONE)
    return rows.replace(parent=rows.parent[nearest(link, link == NONE)]).reached()


def _collapse_recursion(step: Step) -> StackRows:
    chosen = step.chosen()[step.rows.func]
    return _collapse_runs(step.rows, chosen, chosen)


def _collapse_direct_recursion(step: Step) -> StackRows:
    func = step.rows.func
    return _collapse_runs(step.rows, step.chosen()[func], step.visible()[func])


def _collapse_resource(step: Step) -> StackRows:
    profile, rows = step.profile, step.rows
    names = (profile.strings[name] for name in profile.resources.name.tolist())
    named = np.array([name == step.transform.text for name in names], np.bool_)
    if not named.any():
        return rows
    chosen = follow(named, profile.funcs.resource, False)[rows.func]
    func = np.where(chosen, np.int32(first_collapsed_func(profile) + named.argmax()), rows.func)
    return _collapse_runs(rows.replace(func=func), chosen, step.visible()[func])


def _keep_samples(step: Step, kept: Bools) -> StackRows:
    return step.rows.replace(of_sample=np.where(kept, step.rows.of_sample, NONE)).reached()


def _keep_ending_in(step: Step, rows: Bools) -> StackRows:
    return _keep_samples(step, follow(rows, step.rows.of_sample, False))


def _within_markers(step: Step) -> Bools:
    from profviewer.analysis.markers.search import matching_ranges

    samples = step.samples
    starts, ends = matching_ranges(step.profile, samples.threads, step.transform.text)
    order = np.argsort(samples.time, kind="stable")
    times, inside = samples.time[order], np.empty(len(order), np.bool_)
    inside[order] = covered(times.searchsorted(starts), times.searchsorted(ends), len(order))
    return inside


_KINDS: dict[str, Callable[[Step], StackRows]] = {
    "focus-subtree": lambda s: s.rows.only(_rows_under_path(s)),
    "focus-subtree-inverted": _focus_subtree_inverted,
    "focus-function": lambda s: s.rows.only(s.rows_under_chosen()),
    "focus-self": _focus_self,
    "focus-category": _focus_category,
    "merge-call-node": lambda s: s.rows.without(_nodes_at_path(s)[s.get_nodes().of_row]),
    "merge-function": lambda s: s.rows.without(gather(s.chosen(), s.rows.func)),
    "drop-function": lambda s: s.rows.only(~s.rows_under_chosen()),
    "collapse-resource": _collapse_resource,
    "collapse-direct-recursion": _collapse_direct_recursion,
    "collapse-recursion": _collapse_recursion,
    "collapse-function-subtree": lambda s: s.rows.without(
        follow(s.rows_under_chosen(), s.rows.parent, False)
    ),
    "filter-samples": lambda s: _keep_samples(s, _within_markers(s)),
    "filter-samples-outside": lambda s: _keep_samples(s, ~_within_markers(s)),
    "filter-samples-function": lambda s: _keep_ending_in(s, s.rows_under_chosen()),
    "filter-samples-prefix": lambda s: _keep_ending_in(s, _rows_under_path(s)),
    "filter-samples-leaf": lambda s: _keep_ending_in(s, s.chosen()[s.rows.func]),
}
