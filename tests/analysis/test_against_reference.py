import random

import numpy as np
import pytest

from profviewer.analysis.engine import Engine
from profviewer.analysis.query import Query
from profviewer.analysis.transforms.kinds import TRANSFORMS
from profviewer.analysis.tree.flatten import flatten
from profviewer.analysis.tree.nodes import RegroupedNodes
from profviewer.analysis.view import View
from profviewer.workspace.code.assembly import assembly_listing
from profviewer.workspace.code.compilations import compilations
from profviewer.workspace.code.source import source_listing
from profviewer.workspace.session import Session
from tests.analysis import reference
from tests.analysis.random_queries import random_query, random_transform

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
    check_code(profile, view, samples)


def check_code(profile, view, samples):
    """Compare the listings that the panes and the commands show."""
    session, placed = Session(profile), reference.in_machine_code(samples)
    for func in range(len(profile.funcs)):
        source = source_listing(session, view, [func])
        own = reference.line_label(profile, profile.func_name(func), source.file)
        assert listed(source, source.numbers) == reference.by_label(samples, own)
        every = reference.line_label(profile, None, source.file)
        assert listed(source.whole_file(), source.numbers) == reference.by_label(samples, every)
    for compilation in compilations(view, range(len(profile.funcs))):
        code = assembly_listing(session, view, [0], compilation)
        addresses = reference.by_label(
            placed, lambda f, at=compilation.symbol: f.address if f.symbol == at else None
        )
        assert listed(code, code.code.starts) == addresses
    frames, starts = np.flatnonzero(profile.frames.native_symbol == 1), np.arange(0x100, 0x106, 2)
    pairs = reference.by_label(placed, lambda f: f.address // 2 * 2 if f.symbol == 1 else None)
    assert nonzero(view.instruction_weights(frames, starts, starts)) == pairs


def listed(listing, labels):
    rows = zip(labels.tolist(), listing.self.tolist(), listing.total.tolist(), strict=True)
    return {label: (own, total) for label, own, total in rows if own or total}


@pytest.mark.parametrize("seed", range(60))
def test_filters(seed):
    check(reference.random_profile(seed), random_query(random.Random(seed)))


@pytest.mark.parametrize("seed", range(10))
def test_no_filter_in_small_pieces(seed, monkeypatch):
    monkeypatch.setattr("profviewer.model.forest.BLOCK", 3)
    monkeypatch.setattr("profviewer.analysis.tree.ranges._PIECE_BITS", 2)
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


@pytest.mark.parametrize("kind", KINDS)
def test_nodes_are_the_same_whether_or_not_those_before_a_transform_were_at_hand(kind):
    for seed in range(20):
        rng, profile = random.Random(seed), reference.random_profile(seed)
        query, stepwise = Query(threads=(0, 1), fold_inlines=seed % 3 == 0), Engine(profile)
        for step in (rng.choice(KINDS), kind):
            stepwise.nodes(query)
            samples = reference.filtered_samples(profile, query)
            query = query.transformed(random_transform(rng, step, samples))
        found, wanted = stepwise.nodes(query), Engine(profile).nodes(query)
        assert isinstance(found, RegroupedNodes) == TRANSFORMS[kind].by_path
        for column in ("parent", "func", "category", "inlined", "of_row", "of_sample"):
            assert getattr(found, column).tolist() == getattr(wanted, column).tolist()


@pytest.mark.parametrize("seed", range(60))
def test_transforms_in_sequence(seed):
    rng, profile = random.Random(seed), reference.random_profile(seed)
    query = random_query(rng)
    for kind in rng.choices(KINDS, k=3):
        samples = reference.filtered_samples(profile, query)
        query = query.transformed(random_transform(rng, kind, samples))
    check(profile, query)
