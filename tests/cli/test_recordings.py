"""The command line on every reference recording, against the figures that came with it."""

import json
from collections import Counter

import pytest

from profviewer.cli.main import main
from tests.support import CORPUS, expected, recording


@pytest.fixture
def ask(capsys):
    def ask(*words):
        assert main([*map(str, words), "--json", "--no-symbolicate", "--no-cache"]) == 0
        return json.loads(capsys.readouterr().out)

    return ask


def rows_of(roots):
    rows, pending = Counter(), [(0, root) for root in roots]
    while pending:
        depth, node = pending.pop()
        rows[depth, node["name"], node["self"], node["total"]] += 1
        pending += [(depth + 1, child) for child in node["children"]]
    return rows


@pytest.mark.parametrize("folder", CORPUS)
def test_corpus(ask, folder):
    for name, wanted in expected(folder)["profiles"].items():
        path = recording(folder, name)
        info = ask("info", path)
        assert [t["name"] for t in info["threads"]] == [t["name"] for t in wanted["threads"]], name
        for thread, ours in zip(wanted["threads"], info["threads"], strict=True):
            # We keep the samples that the Firefox Profiler thins out of a .cpuprofile; the
            # importer's tests check its functions.
            if "unthinned" in thread:
                assert ours["weight"] == thread["unthinned"]["samples"], name
                continue
            assert ours["weight"] == thread["weight"], name
            listed = ask("top", path, "--thread", thread["index"])["functions"]
            found = {(f["name"], f["self"], f["total"]) for f in listed}
            assert {
                (f["name"], f["self"], f["total"]) for f in thread["functionsAsRecorded"]
            } <= found, name
            rows = rows_of(ask("tree", path, "--thread", thread["index"])["roots"])
            assert Counter(map(tuple, thread.get("callTree", []))) <= rows, name


def test_quirks(ask, capsys):
    for name, wanted in expected("quirks").items():
        path = recording("quirks", name)
        if "error_mentions" in wanted:
            assert main(["top", str(path)]) == 2
            message = capsys.readouterr().err
            assert name in message and wanted["error_mentions"] in message
            continue
        listed = ask("top", path, "--thread", wanted["thread"])["functions"]
        found = {f["name"]: {"self": f["self"], "total": f["total"]} for f in listed}
        assert found == {k: v for k, v in wanted["functions"].items() if any(v.values())}, name
