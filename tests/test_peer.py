"""Our numbers against those of the Firefox Profiler's own engine, which `tests.peer` keeps."""

from collections import Counter

import pytest

from profviewer.analysis.query import Query, Transform
from profviewer.analysis.tree.flatten import flatten
from profviewer.workspace.opening import open_session
from profviewer.workspace.options import OpenOptions
from tests.peer import FUNCTION_TRANSFORMS, MARKER_TRANSFORMS, SUBJECTS, answers
from tests.support import recording


def by_path(rows):
    """Count rows of (depth, name, self, total) by their path, since ties have no fixed order."""
    found, names = Counter(), []
    for depth, name, own, total in rows:
        names[depth:] = [name]
        found[tuple(names), own, total] += 1
    return found


class Pair:
    """One recording, open in our engine, and the peer's answers about it."""

    def __init__(self, name):
        self.subject, self.theirs = SUBJECTS[name], answers(name)
        path = recording(self.subject.recording)
        self.session = open_session(path, OpenOptions(symbolicate=False))
        self.query = Query(threads=(self.subject.thread,))

    def compare_trees(self, query, question):
        view = self.session.view(query)
        tree, flat = view.tree, flatten(view.tree)
        names = map(view.profile.func_name, tree.nodes.func[flat.node])
        ours = by_path(
            zip(flat.depth, names, tree.selfs(flat.node), tree.totals(flat.node), strict=True)
        )
        assert ours
        assert ours == by_path(self.theirs["trees"][question])


@pytest.fixture(scope="module", params=SUBJECTS)
def pair(request):
    return Pair(request.param)


@pytest.mark.parametrize(("invert", "question"), [(False, "top-down"), (True, "inverted")])
def test_tree(pair, invert, question):
    pair.compare_trees(pair.query.replace(invert=invert), question)


def test_function_list(pair):
    view = pair.session.view(pair.query)
    ours = [
        [view.profile.func_name(f), *weights] for f, weights in view.functions.as_dict().items()
    ]
    assert sorted(ours) == sorted(pair.theirs["functions"])


def test_search(pair):
    pair.compare_trees(pair.query.replace(search=pair.subject.search), "search")


@pytest.mark.parametrize("kind", FUNCTION_TRANSFORMS)
def test_function_transform(pair, kind):
    funcs = pair.session.engine.funcs
    (func,) = funcs.named(pair.theirs["function"])
    pair.compare_trees(pair.query.transformed(Transform(kind, (funcs.key(func),))), kind)


def test_prefix_transform(pair):
    view, keys, node = pair.session.view(pair.query), [], -1
    for name in pair.theirs["prefix"]:
        node = view.tree.children(node).item(0)
        func = view.nodes.func.item(node)
        assert view.profile.func_name(func) == name
        keys.append(view.funcs.key(func))
    kind = "filter-samples-prefix"
    pair.compare_trees(pair.query.transformed(Transform(kind, tuple(keys))), kind)


@pytest.mark.parametrize("pair", [n for n, s in SUBJECTS.items() if s.marker], indirect=True)
@pytest.mark.parametrize("kind", MARKER_TRANSFORMS)
def test_marker_transform(pair, kind):
    pair.compare_trees(pair.query.transformed(Transform(kind, text=pair.subject.marker)), kind)


def test_range(pair):
    start = pair.session.engine.full_range[0]
    edges = tuple(start + edge for edge in pair.subject.range)
    pair.compare_trees(pair.query.replace(range=edges), "range")
