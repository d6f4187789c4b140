from collections import defaultdict

import pytest

from profviewer.analysis.engine import Engine
from profviewer.analysis.lists.details import hottest_functions, node_details
from profviewer.analysis.query import FuncKey, Query
from profviewer.analysis.selection import follow_path
from profviewer.analysis.tree.flatten import flatten
from profviewer.analysis.view import View
from profviewer.model.builder import ProfileBuilder
from profviewer.model.profile import Category, Thread
from profviewer.model.tables import Samples
from tests.analysis import reference
from tests.support import profile_from_stacks


def details_at(view, *names):
    return node_details(view, view.tree, follow_path(view, view.tree, tuple(map(FuncKey, names))))


def without_zeros(weights):
    return {key: weight for key, weight in weights.items() if weight}


@pytest.mark.parametrize("seed", range(10))
def test_details_agree_with_the_reference(seed):
    profile = reference.random_profile(seed)
    query = Query(
        threads=(0, 1), range=(10, 70), invert=seed % 2 == 1, only=("all", "native")[seed % 3 == 0]
    )
    view, samples = View(Engine(profile), query), reference.filtered_samples(profile, query)
    tree, funcs = (
        reference.tree(samples, query.invert),
        reference.by_label(samples, lambda f: f.name),
    )
    for node in flatten(view.tree, depth=3).node.tolist():
        path = tuple(map(profile.func_name, view.tree.nodes.func[view.tree.path(node)].tolist()))
        categories = defaultdict(float)
        for sample in samples:
            names = tuple(frame.name for frame in sample.stack)[:: -1 if query.invert else 1]
            categories[sample.category] += sample.weight * (names[: len(path)] == path)
        details = node_details(view, view.tree, node)
        assert (details.self, details.total) == tree[path]
        assert (details.func_self, details.func_total) == funcs.get(path[-1], (0, 0))
        found = {profile.categories[c.category].name: c.weight for c in details.categories}
        assert without_zeros(found) == without_zeros(categories)


@pytest.mark.parametrize("seed", range(6))
def test_hottest_functions_take_in_their_inlinees_but_not_idle_samples(seed):
    profile, query, expected = (
        reference.random_profile(seed),
        Query(threads=(1,)),
        defaultdict(float),
    )
    for sample in reference.filtered_samples(profile, query.replace(idle=False)):
        host = next((f for f in reversed(sample.stack) if not f.inlined), sample.stack[0])
        expected[host.name] += sample.weight
    found = hottest_functions(View(Engine(profile), query), 3).as_dict()
    ranked = sorted(without_zeros(expected).items(), key=lambda item: (-abs(item[1]), item[0]))
    assert [(profile.func_name(func), own) for func, (own, _) in found.items()] == ranked[:3]


def test_traced_time_runs_to_the_next_sample_of_the_same_thread():
    plain = profile_from_stacks(
        threads={"x": ["A;B 1", "A;B;D 1", "A;E 1", "A;B 1"], "y": ["A;B 1", "A 1"]}
    )
    threads = tuple(
        thread.replace(samples=thread.samples.replace(time=times))
        for thread, times in zip(plain.threads, ([105, 111, 114, 120], [106, 126]), strict=True)
    )
    view = View(Engine(plain.replace(threads=threads)), Query(threads=(0, 1)))
    traced = details_at(view, "A", "B").traced
    assert (traced.total, traced.self, traced.threads) == (30, 27, [(1, 20), (0, 6 + 3 + 1)])
    inverted = view.with_query(view.query.replace(invert=True, range=(100, 115)))
    traced = details_at(inverted, "B").traced
    assert (traced.total, traced.self) == (26, 26)
    assert details_at(inverted, "B", "A").traced.self == 0


def test_samples_with_weights_have_no_traced_time():
    view = View(Engine(profile_from_stacks("A 3", "A 1")), Query(threads=(0,)))
    assert details_at(view, "A").traced is None


def test_subcategories_split_their_category():
    builder = ProfileBuilder([Category("Other"), Category("JS", "yellow", ("Other", "JIT", "GC"))])
    root = builder.frame(builder.func("main"))
    leaves = [builder.frame(builder.func("f"), category=1, subcategory=sub) for sub in (1, 2)]
    stacks = [builder.stack_of([root]), *(builder.stack_of([root, leaf]) for leaf in leaves)]
    samples = Samples(time=range(3), stack=stacks, weight=[1, 2, 4])
    view = View(Engine(builder.build(threads=(Thread(name="t", samples=samples),))), Query((0,)))
    shares = [(c.category, c.weight, c.subcategories) for c in details_at(view, "main").categories]
    assert shares == [(1, 6, [(2, 4), (1, 2)]), (0, 1, [(0, 1)])]
