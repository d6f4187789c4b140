"""Trees of awkward shapes, and what nodes say about their frames."""

import numpy as np
import pytest

from profviewer.analysis.engine import Engine
from profviewer.analysis.lists.inverted_roots import LeafView
from profviewer.analysis.query import FuncKey, Query, Transform
from profviewer.analysis.transforms.kinds import TRANSFORMS
from profviewer.analysis.tree.flatten import flatten
from profviewer.analysis.tree.grouping import _by_depth, group_by_hash, group_by_level
from profviewer.analysis.tree.labels import Weights
from profviewer.analysis.tree.nodes import INLINED, NOT_INLINED, PARTLY_INLINED
from profviewer.analysis.view import View
from profviewer.model.builder import ProfileBuilder
from profviewer.model.forest import depths
from profviewer.model.profile import Thread
from profviewer.model.table import sort_keys
from profviewer.model.tables import Samples, Stacks
from tests.analysis import reference
from tests.support import profile_from_stacks

MAIN = Query(threads=(0,))
DEEP = 100_000


def test_a_stack_100_000_deep():
    builder = ProfileBuilder()
    frames = [builder.frame(builder.func(name)) for name in ("even", "odd")]
    stacks = Stacks(frame=np.resize(frames, DEEP), parent=np.arange(DEEP) - 1)
    thread = Thread(name="t", samples=Samples(time=[0, 1, 2], stack=[DEEP - 1, DEEP - 1, 0]))
    view = View(Engine(builder.build(stacks=stacks, threads=(thread,))), MAIN)
    flat = flatten(view.tree)
    assert flat.depth.tolist() == list(range(DEEP))
    assert view.tree.totals(flat.node).tolist() == [3] + [2] * (DEEP - 1)
    assert view.functions.as_dict() == {0: (1, 3), 1: (2, 2)}
    collapsed = view.with_query(
        MAIN.transformed(Transform("collapse-recursion", (FuncKey("even"),)))
    )
    assert collapsed.tree.totals(flatten(collapsed.tree).node).tolist() == [3, 2]


@pytest.mark.parametrize("seed", range(10))
def test_hashing_groups_rows_as_levels_do(seed):
    profile = reference.random_profile(seed, funcs=2, stacks=300)
    parent, func = profile.stacks.parent, profile.frames.func[profile.stacks.frame]
    hashed, levelled = (
        group(parent, func, depths(parent)) for group in (group_by_hash, group_by_level)
    )
    assert len(hashed.parent) < len(parent)
    twins = set(zip(hashed.of_row.tolist(), levelled.of_row.tolist(), strict=True))
    assert len(twins) == len(hashed.parent) == len(levelled.parent)
    assert hashed.label[hashed.of_row].tolist() == func.tolist()
    for grouped in (hashed, levelled):
        assert grouped.level_sizes.tolist() == np.bincount(depths(grouped.parent)).tolist()
    assert hashed.parent.tolist() == sorted(hashed.parent)
    assert hashed.parent[hashed.of_row].tolist() == [
        -1 if p < 0 else hashed.of_row[p] for p in parent
    ]


@pytest.mark.parametrize("keys", [[3, 1, 3], [2**62, 1] * 200, [7, 2] * 200, [*range(900), 5]])
def test_keys_sort_stably_however_few_wide_or_ordered(keys):
    found = zip(*sort_keys(np.array(keys)), strict=True)
    assert list(found) == sorted((key, at) for at, key in enumerate(keys))


def test_a_tiny_weight_survives_beside_a_huge_one():
    view = View(Engine(profile_from_stacks("a 1e9", "b 0.001")), MAIN)
    assert view.tree.totals(view.tree.children())[1] == pytest.approx(0.001, rel=1e-4)


def test_siblings_sort_by_absolute_total_then_function():
    view = View(Engine(profile_from_stacks("a 2", "b -3", "c 2", "d 4")), MAIN)
    assert [view.profile.func_name(f) for f in view.nodes.func[view.tree.children()]] == list(
        "dbac"
    )


@pytest.mark.parametrize("invert", [False, True])
def test_frames_that_disagree_give_the_default_category_and_a_partial_badge(invert):
    builder = ProfileBuilder(reference.CATEGORIES)
    variants = [
        ("mixed", 0, 0),
        ("mixed", 2, 1),
        ("inline", 0, 1),
        ("inline", 0, 2),
        ("plain", 2, 0),
    ]
    stacks = [
        builder.stack(-1, builder.frame(builder.func(name), category=category, inline_depth=depth))
        for name, category, depth in variants
    ]
    thread = Thread(name="t", samples=Samples(time=range(5), stack=stacks))
    tree = View(Engine(builder.build(threads=(thread,))), MAIN.replace(invert=invert)).tree
    assert tree.nodes.category[tree.children()].tolist() == [1, 0, 2]
    assert tree.nodes.inlined[tree.children()].tolist() == [PARTLY_INLINED, INLINED, NOT_INLINED]


@pytest.mark.parametrize("kind", TRANSFORMS)
@pytest.mark.parametrize("threads", [(), (0,), (1,)])
def test_a_transform_may_leave_nothing(kind, threads):
    engine = Engine(profile_from_stacks(threads={"empty": [], "busy": ["a;b 1"]}))
    nothing = Transform("drop-function", (FuncKey("a"),))
    view = View(engine, Query(threads, transforms=(nothing, Transform(kind, (FuncKey("b"),), "x"))))
    assert (view.total, len(view.functions)) == (0, 0)
    assert len(flatten(view.call_tree).node) == len(flatten(view.inverted_tree).node) == 0


def test_a_limit_keeps_the_heaviest_rows():
    view = View(Engine(profile_from_stacks("m;a;x 5", "m;a;y 1", "m;b 4")), MAIN)
    flat = flatten(view.tree, limit=4)
    assert [view.profile.func_name(f) for f in view.nodes.func[flat.node]] == list("maxb")
    assert flat.omitted == 1


@pytest.mark.parametrize("seed", range(30))
def test_an_inverted_tree_made_at_once_equals_one_made_by_levels(seed, monkeypatch):
    def rows():
        profile = reference.random_profile(seed, funcs=2 + seed % 5, stacks=200)
        tree = View(Engine(profile), Query(threads=(0, 1), range=(10, 80), invert=True)).tree
        flatten(tree, tree.children().item(0), depth=4)  # some nodes are there already
        flat, nodes = flatten(tree), tree.nodes
        columns = (nodes.func, nodes.depth, nodes.category, nodes.inlined)
        return [
            (
                depth,
                total,
                *(c[node] for c in columns),
                sorted(tree.tips(node)),
                len(tree.children(node)),
            )
            for node, depth, total in zip(
                flat.node, flat.depth, tree.totals(flat.node), strict=True
            )
        ]

    by_levels = rows()
    monkeypatch.setattr("profviewer.analysis.tree.flatten._DEEP", seed % 3)
    monkeypatch.setattr("profviewer.analysis.tree.inverted._MOST_PASSES", 0)
    assert rows() == by_levels != []


def test_a_recursion_that_is_sampled_at_each_of_100_000_depths_inverts():
    builder = ProfileBuilder()
    main, again = (builder.frame(builder.func(name)) for name in ("main", "again"))
    stacks = Stacks(frame=[main] + [again] * DEEP, parent=np.arange(DEEP + 1) - 1)
    thread = Thread(name="t", samples=Samples(time=np.arange(DEEP), stack=np.arange(DEEP) + 1))
    tree = View(Engine(builder.build(stacks=stacks, threads=(thread,))), MAIN).inverted_tree
    flat = flatten(tree)
    totals, is_main = tree.totals(flat.node), tree.nodes.func[flat.node] == 0
    assert totals[~is_main].tolist() == list(range(DEEP, 0, -1))
    assert totals[is_main].tolist() == [1] * DEEP
    assert sorted(flat.depth[is_main]) == list(range(1, DEEP + 1))


@pytest.mark.parametrize(("count", "levels"), [(0, 1), (1, 1), (500, 7), (1 << 16, 1 << 16)])
def test_rows_are_listed_by_depth_whether_or_not_both_fit_one_number(count, levels):
    depth = np.random.default_rng(count).permutation(count) % levels
    rows, ends = _by_depth(depth.astype(np.uint16))
    assert rows.tolist() == sorted(range(count), key=depth.item)
    assert ends == np.bincount(depth).cumsum().tolist()


@pytest.mark.parametrize("seed", range(10))
def test_numbering_by_levels_is_depth_first(seed):
    rng = np.random.default_rng(seed)
    parent = np.array([rng.integers(max(row - 9, -1), row) for row in range(200)], np.int32)
    grouped = group_by_level(parent, rng.integers(0, 4, 200), depths(parent))
    paths = []
    for node, above in enumerate(grouped.parent.tolist()):
        paths.append((*(paths[above] if above >= 0 else ()), node))
    start = [sorted(paths).index(path) for path in paths]
    stop = [start[node] + sum(node in path for path in paths) for node in range(len(paths))]
    assert [each.tolist() for each in grouped.preorder()] == [start, stop]


@pytest.mark.parametrize("scale", [1, 0.25, 2**40])
def test_functions_are_ordered_by_self_then_total_then_label(scale):
    own, total = np.random.default_rng(0).integers(-5, 6, (2, 600)) * float(scale)
    wanted = sorted(range(600), key=lambda at: (-abs(own[at]), -abs(total[at])))
    assert Weights(np.arange(600), own, total).by_self().label.tolist() == wanted


def test_views_of_one_query_with_other_nodes_keep_their_own_tip_weights():
    profile = reference.random_profile(1)
    shared = Engine(profile)
    for kind in LeafView, View:
        wanted = kind(Engine(profile), MAIN).tip_weights
        assert kind(shared, MAIN).tip_weights.tolist() == wanted.tolist()
