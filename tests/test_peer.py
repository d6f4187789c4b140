"""Our numbers against the Firefox Profiler's own engine, if `profiler-cli` is on the PATH."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from profviewer.analysis.query import Query, Transform
from profviewer.analysis.tree.flatten import flatten
from profviewer.workspace.opening import open_session
from profviewer.workspace.options import OpenOptions
from tests.bench.time_peer import Peer
from tests.support import recording

RECORDINGS = {
    "firefox": (("firefox", "shutdown.json.gz"), "page.js", "setTimeout"),
    "native": (
        ("native-two-builds", "symbolicated", "a-run1.v70.json.gz"),
        "distance",
        "",
    ),
}


class Pair:
    """One recording, open in both engines at the thread that we select."""

    def __init__(self, peer, path, search, markers):
        self.peer, self.search, self.markers = peer, search, markers
        self.session = open_session(path, OpenOptions(symbolicate=False))
        self.query = Query(threads=self.session.engine.thread_choice.selected)
        # The peer applies its filter options to the selected thread only.
        peer.run("thread", "select", f"t-{self.query.threads[0]}")

    def ask(self, command, *options):
        scope = ("--thread", f"t-{self.query.threads[0]}", "--include-idle", "--json")
        return json.loads(self.peer.run("thread", command, *scope, *options))

    def compare_trees(self, query, *options):
        command = "samples-bottom-up" if query.invert else "samples-top-down"
        answer = self.ask(command, "--max-lines", "1000000", *options)
        root = answer["invertedCallTree" if query.invert else "regularCallTree"]
        theirs, pending = Counter(), [((), child) for child in root["children"]]
        while pending:
            above, node = pending.pop()
            path = (*above, node["name"])
            theirs[path, node["selfSamples"], node["totalSamples"]] += 1
            pending += [(path, child) for child in node["children"]]
        view = self.session.view(query)
        tree, ours, names = view.tree, Counter(), []
        flat = flatten(tree)
        rows = zip(
            flat.node, flat.depth, tree.selfs(flat.node), tree.totals(flat.node), strict=True
        )
        for node, depth, own, total in rows:
            names[depth:] = [view.profile.func_name(tree.nodes.func[node])]
            ours[tuple(names), own, total] += 1
        assert ours
        assert ours == theirs

    def function(self):
        """Return a function with self weight and callees, as our key and as the peer's handle."""
        listed = self.ask("functions", "--limit", "0")["functions"]
        funcs = self.session.engine.funcs
        chosen = next(
            f
            for f in listed
            if 0 < f["selfSamples"] < f["totalSamples"] and len(funcs.named(f["name"])) == 1
        )
        return funcs.key(funcs.named(chosen["name"])[0]), chosen["functionHandle"]


@pytest.fixture(scope="module", params=RECORDINGS)
def pair(request, tmp_path_factory):
    cli = shutil.which("profiler-cli") or pytest.skip("needs profiler-cli on the PATH")
    parts, search, markers = RECORDINGS[request.param]
    path, peer = recording(*parts), Peer(Path(cli), tmp_path_factory.mktemp("peer"), 120)
    try:
        peer.load(path)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
            pair = Pair(peer, path, search, markers)
        yield pair
    finally:
        peer.stop()


@pytest.mark.parametrize("invert", [False, True])
def test_tree(pair, invert):
    pair.compare_trees(pair.query.replace(invert=invert))


def test_function_list(pair):
    view = pair.session.view(pair.query)
    ours = [
        (view.profile.func_name(f), *weights) for f, weights in view.functions.as_dict().items()
    ]
    listed = pair.ask("functions", "--limit", "0")["functions"]
    assert sorted(ours) == sorted((f["name"], f["selfSamples"], f["totalSamples"]) for f in listed)


def test_search(pair):
    pair.compare_trees(pair.query.replace(search=pair.search), "--search", pair.search)


@pytest.mark.parametrize(
    ("kind", "option"),
    [
        ("merge-function", "--merge"),
        ("focus-function", "--root-at"),
        ("drop-function", "--excludes-function"),
        ("filter-samples-function", "--includes-function"),
        ("filter-samples-leaf", "--includes-suffix"),
    ],
)
def test_function_transform(pair, kind, option):
    key, handle = pair.function()
    pair.compare_trees(pair.query.transformed(Transform(kind, (key,))), option, handle)


def test_prefix_transform(pair):
    view, keys, handles = pair.session.view(pair.query), [], []
    theirs, ours = pair.ask("samples-top-down")["regularCallTree"], -1
    while theirs["children"] and len(keys) < 6:
        theirs, ours = theirs["children"][0], view.tree.children(ours).item(0)
        keys.append(view.funcs.key(view.nodes.func.item(ours)))
        handles.append(theirs["functionHandle"])
    query = pair.query.transformed(Transform("filter-samples-prefix", tuple(keys)))
    pair.compare_trees(query, "--includes-prefix", ",".join(handles))


@pytest.mark.parametrize(
    ("kind", "option"),
    [("filter-samples", "--during-marker"), ("filter-samples-outside", "--outside-marker")],
)
def test_marker_transform(pair, kind, option):
    if not pair.markers:
        pytest.skip("this recording has no interval markers")
    pair.peer.run("filter", "push", option, "--search", pair.markers)
    try:
        pair.compare_trees(pair.query.transformed(Transform(kind, text=pair.markers)))
    finally:
        pair.peer.run("filter", "clear")


def test_range(pair):
    # Last, because profiler-cli 0.10.0 goes on applying a zoom after it is popped or cleared.
    start = pair.session.engine.full_range[0]
    times = pair.session.profile.threads[pair.query.threads[0]].samples.time
    edges = [round(times[len(times) * third // 3] - start) for third in (1, 2)]
    pair.peer.run("zoom", "push", ",".join(str(edge / 1000) for edge in edges))
    pair.compare_trees(pair.query.replace(range=(start + edges[0], start + edges[1])))
