import math

import numpy as np
import pytest

from profviewer.analysis.beside.figures import FigureChoice, figures_of, weigh_figures
from profviewer.analysis.beside.same_paths import SamePaths
from profviewer.analysis.engine import Engine
from profviewer.analysis.query import FuncKey, Query, Transform
from profviewer.analysis.tree.flatten import flatten
from profviewer.analysis.view import View
from profviewer.model.metric import Metric
from profviewer.model.tables import Samples
from tests.analysis import reference
from tests.support import profile_from_stacks

F0, F1 = FuncKey("f0"), FuncKey("f1")
CHANGES = [
    {},
    {"range": (20, 70), "idle": False},
    {"search": "f2", "fold_inlines": True},
    {"only": "js"},
    {"transforms": (Transform("focus-subtree", (F0,)),)},
    {"transforms": (Transform("filter-samples", text="Paint"),)},
    *(
        {"transforms": (Transform(kind, (F1,)),)}
        for kind in ("focus-function", "merge-function", "drop-function", "collapse-recursion")
    ),
]


@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize("changes", CHANGES)
@pytest.mark.parametrize("seed", range(4))
def test_another_metric_weighs_each_path_as_the_reference_does(seed, changes, invert):
    source = reference.random_profile(seed, samples=25)
    first, second, _ = source.threads
    faults = second.samples.replace(metric=Metric("faults", "events"))
    both = source.replace(threads=(first.replace(other_metrics=(faults,)),))
    alone = source.replace(threads=(first.replace(samples=faults),))
    query = Query(threads=(0,), invert=invert, **changes)
    expected = reference.tree(reference.filtered_samples(alone, query), invert)

    view = View(Engine(both), query)
    tree = view.tree
    totals, selfs = weigh_figures(figures_of(view), lambda other: SamePaths(tree, other.tree).weigh)
    nodes = flatten(tree).node[::-1]
    for node, own, total in zip(nodes, selfs.values(nodes), totals.values(nodes), strict=True):
        path = tuple(map(view.profile.func_name, tree.nodes.func[tree.path(node)]))
        assert (own, total) == pytest.approx(expected.get(path, (0, 0)))


def counters(instructions):
    """`fast` and `slow` have 30 samples of 1,000 cycles each, and `rare` has 24."""
    profile = profile_from_stacks("fast 30", "slow 30", "rare 24")
    (thread,) = profile.threads
    cycles = thread.samples.replace(metric=Metric("cycles", "samples", 1000, "events"))
    stacks = np.repeat(cycles.stack, 40)
    weights = np.repeat([3000.0, 300, 50], 40)
    other = Samples(time=np.zeros(120), stack=stacks, weight=weights, metric=instructions)
    threads = (thread.replace(samples=cycles, other_metrics=(other,)),)
    return Engine(profile.replace(threads=threads))


@pytest.mark.parametrize("weight", ["samples", "metric:instructions"])
def test_a_ratio_is_of_events_and_needs_enough_samples_of_both(weight):
    view = View(counters(Metric("instructions", "events")), Query((0,), weight))
    _, ipc = weigh_figures(
        FigureChoice("self", 1, {}).among(figures_of(view)), lambda each: each.functions.at
    )
    fast, slow, rare = ipc.values(np.arange(3))
    assert (ipc.figure.title, fast, slow) == ("Self (IPC)", 4.0, 0.4)
    assert math.isnan(rare)


def test_samples_of_an_unknown_period_make_no_ratio():
    view = View(counters(Metric("instructions", "samples", period_unit="")), Query((0,)))
    assert not any(figure.ratio for figure in figures_of(view))


def test_one_metric_has_no_figures():
    assert figures_of(View(Engine(profile_from_stacks("a 1")), Query((0,), "traced"))) == []
