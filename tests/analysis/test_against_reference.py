import random

import numpy as np
import pytest

from profviewer.analysis.engine import Engine
from profviewer.analysis.query import TRANSFORMS, FuncKey, Query, Transform
from profviewer.analysis.tree.flatten import flatten
from profviewer.analysis.view import View
from tests.analysis import reference

KINDS = list(TRANSFORMS)


def paths_of(view, tree, depth=None):
    flat, path, found = flatten(tree, depth=depth), [], {}
    rows = zip(flat.node, flat.depth, tree.selfs(flat.node), tree.totals(flat.node), strict=True)
    for node, level, own, total in rows:
        path[level:] = [view.profile.func_name(tree.nodes.func[node])]
        assert tuple(path) not in found
        found[tuple(path)] = (own, total)
    return found


def nonzero(weights, name=int):
    return {name(label): pair for label, pair in weights.as_dict().items() if any(pair)}


def random_transform(rng, kind, samples):
    only = rng.choice(["all", "js", "native"])
    if TRANSFORMS[kind][0] == "text":
        texts = {"focus-category": ["Work", "Other"], "collapse-resource": ["liba", "libb"]}
        texts = texts.get(kind, ["Paint", "Load"])
        return Transform(kind, text=rng.choice(texts), only=only)
    stack = rng.choice(samples).stack if samples else []
    names = [frame.name for frame in stack if reference.visible(frame, only)] or ["f0"]
    if TRANSFORMS[kind][0] == "function":
        names = [rng.choice(names)]
    elif kind.endswith("inverted"):
        names.reverse()
    return Transform(kind, tuple(map(FuncKey, names[: rng.randint(1, 3)])), only=only)


def random_query(rng):
    start = rng.randrange(50)
    return Query(
        threads=tuple(sorted(rng.sample(range(3), rng.randint(1, 3)))),
        range=rng.choice([None, (start, start + rng.randint(1, 60))]),
        fold_inlines=rng.random() < 0.3,
        idle=rng.random() < 0.7,
        only=rng.choice(["all", "all", "js", "native"]),
        search=rng.choice(["", "", "", "F1", "f2, x.c", "liba,", "nothing"]),
    )


def check(profile, query):
    view, samples = View(Engine(profile), query), reference.filtered_samples(profile, query)
    assert view.total == sum(sample.weight for sample in samples)
    assert view.denominator == sum(map(abs, reference.self_by_path(samples).values()))
    for tree in (view.call_tree, view.inverted_tree):
        wanted = reference.tree(samples, tree.inverted)
        assert paths_of(view, tree) == wanted
        flat = flatten(tree)
        parents = np.append(flat.depth[1:], 0)[: len(flat.depth)] > flat.depth
        assert tree.has_children(flat.node).tolist() == parents.tolist()
        assert tree.children().tolist() == flat.node[flat.depth == 0].tolist()
    whole = reference.tree(samples)
    for depth in (1, 3):
        shallow = {path: pair for path, pair in whole.items() if len(path) <= depth}
        assert paths_of(view, view.tree_to_depth(depth), depth) == shallow
    functions = nonzero(view.functions, view.profile.func_name)
    assert functions == reference.by_label(samples, lambda frame: frame.name)
    lines = reference.by_label(samples, lambda f: f.line if f.file == "x.c" else None)
    assert nonzero(view.line_weights(0)) == lines
    pairs = reference.by_label(samples, lambda f: f.address // 2 * 2 if f.symbol == 1 else None)
    assert nonzero(view.address_weights(1, [0x100, 0x102, 0x104])) == pairs


@pytest.mark.parametrize("seed", range(60))
def test_filters(seed):
    check(reference.random_profile(seed), random_query(random.Random(seed)))


@pytest.mark.parametrize("seed", range(10))
def test_no_filter_in_small_pieces(seed, monkeypatch):
    for module in ("model.forest", "analysis.tips"):
        monkeypatch.setattr(f"profviewer.{module}.BLOCK", 3)
    monkeypatch.setattr("profviewer.model.table._PIECE", 3)
    check(reference.random_profile(seed), Query(threads=(0, 2), range=(10, 80)))


@pytest.mark.parametrize("kind", KINDS)
def test_each_transform(kind):
    changed = 0
    for seed in range(12):
        profile, query = reference.random_profile(seed), Query(threads=(0, 1))
        before = reference.filtered_samples(profile, query)
        query = query.transformed(random_transform(random.Random(seed), kind, before))
        changed += reference.filtered_samples(profile, query) not in (before, [])
        check(profile, query)
    assert changed >= 4


@pytest.mark.parametrize("seed", range(60))
def test_transforms_in_sequence(seed):
    rng, profile = random.Random(seed), reference.random_profile(seed)
    query = random_query(rng)
    for kind in rng.choices(KINDS, k=3):
        samples = reference.filtered_samples(profile, query)
        query = query.transformed(random_transform(rng, kind, samples))
    check(profile, query)
