import itertools
from collections import defaultdict

import pytest

from profviewer.analysis.engine import Engine
from profviewer.analysis.query import Query
from profviewer.analysis.tree.butterfly import callees, callers
from profviewer.analysis.view import View
from tests.analysis import reference
from tests.support import profile_from_stacks


def by_name(view, weights):
    return {view.profile.func_name(f): pair for f, pair in weights.as_dict().items() if any(pair)}


@pytest.mark.parametrize("seed", range(16))
def test_callers_and_callees_agree_with_the_reference(seed):
    profile = reference.random_profile(seed)
    query = Query(threads=(0, 1), range=(5, 80), fold_inlines=seed % 2 == 0)
    view, calls = View(Engine(profile), query), defaultdict(lambda: [0, 0])
    for sample in reference.filtered_samples(profile, query):
        pairs = list(itertools.pairwise(frame.name for frame in sample.stack))
        for pair in set(pairs):
            calls[pair][0] += sample.weight * (pair == pairs[-1])
            calls[pair][1] += sample.weight
    calls = {pair: tuple(weights) for pair, weights in calls.items() if any(weights)}
    for func in range(len(profile.funcs)):
        name, tree = profile.func_name(func), view.call_tree
        assert by_name(view, callers(tree, func)) == {
            a: w for (a, b), w in calls.items() if b == name
        }
        assert by_name(view, callees(tree, func)) == {
            b: w for (a, b), w in calls.items() if a == name
        }


def test_a_recursive_call_counts_once():
    view = View(Engine(profile_from_stacks("main;f;f;f;g 3", "main;f 1")), Query(threads=(0,)))
    (f,) = view.funcs.named("f")
    assert by_name(view, callers(view.call_tree, f)) == {"main": (1, 4), "f": (0, 3)}
    assert by_name(view, callees(view.call_tree, f)) == {"f": (0, 3), "g": (3, 3)}
