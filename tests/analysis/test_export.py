import csv
import io

import pytest

from profviewer.analysis.engine import Engine
from profviewer.analysis.query import Query
from profviewer.analysis.view import View
from profviewer.report import export
from tests.analysis import reference
from tests.support import profile_from_stacks


def view_of(*lines, **query):
    return View(Engine(profile_from_stacks(*lines)), Query(threads=(0,), **query))


def parsed(rows):
    return list(csv.reader(io.StringIO("".join(export.csv_text(rows)))))


@pytest.mark.parametrize("seed", range(8))
def test_folded_stacks_and_csv_agree_with_the_reference(seed):
    profile, query = (
        reference.random_profile(seed),
        Query((0, 1), range=(0, 70), invert=seed % 2 > 0),
    )
    view, samples = View(Engine(profile), query), reference.filtered_samples(profile, query)
    lines = [line.rsplit(" ", 1) for line in export.folded_stacks(view)]
    assert sorted((tuple(stack.split(";")), float(weight)) for stack, weight in lines) == sorted(
        reference.self_by_path(samples).items()
    )
    path, found = [], {}
    for depth, name, total, _, own, *_ in parsed(export.tree_rows(view))[1:]:
        path[int(depth) :] = [name]
        found[tuple(path)] = (float(own), float(total))
    assert found == reference.tree(samples, query.invert)


def test_a_name_cannot_split_a_folded_stack():
    profile = profile_from_stacks("f 0.00001")
    view = View(Engine(profile.replace(strings=["<[u8; 4]>::f\nx"])), Query(threads=(0,)))
    assert list(export.folded_stacks(view)) == ["<[u8: 4]>::f\\nx 0.00001\n"]


def test_text_cells_stay_text_and_numbers_stay_numbers():
    row = ["=1+1", "-[NSView draw]", 'a,"b"\n', -2.0, 1e-7, 3, None, float("nan")]
    assert parsed([row]) == [
        ["'=1+1", "'-[NSView draw]", 'a,"b"\\n', "-2", "0.0000001", "3", "", ""]
    ]


def test_a_subtree_as_text_and_as_markdown():
    view = view_of("main;parse;a|<b> 1500", "main;parse 100", "main;draw 400")
    parse = view.tree.children(view.tree.children().item(0)).item(0)
    assert export.subtree_text(view, view.tree, parse).splitlines() == [
        "Total (samples)      %  Self (samples)  Function",
        "          1,600  80.0%             100  parse",
        "          1,500  75.0%           1,500    a|<b>",
    ]
    assert export.subtree_text(view, view.tree, parse, markdown=True).splitlines()[1:] == [
        "| --: | --: | --: | :-- |",
        "| 1,600 | 80.0% | 100 | parse |",
        "| 1,500 | 75.0% | 1,500 | &nbsp;&nbsp;a\\|\\<b\\> |",
    ]


def test_a_very_deep_stack_is_whole_and_takes_linear_room():
    stack = "f;" * 19_999 + "leaf 1"
    view = view_of(stack)
    assert list(export.folded_stacks(view)) == [stack + "\n"]
    lines = export.subtree_text(view, view.tree).splitlines()
    assert len(lines) == 20_001
    assert lines[-1].endswith(" (19999) leaf")
    assert max(map(len, lines)) < 200


def test_what_a_limit_leaves_out_is_said(monkeypatch):
    monkeypatch.setattr(export, "COPIED_ROWS", 2)
    monkeypatch.setattr(export, "INVERTED_ROWS", 4)
    view = view_of("m;a;x 5", "m;b;y 1")
    assert export.subtree_text(view, view.tree).endswith(
        "a\n\nThe 3 lightest calls are left out.\n"
    )
    rows = parsed(export.tree_rows(view, view.inverted_tree))
    assert [row[1] for row in rows[1:]] == [
        *"xayb",
        "Callers more than 2 levels down are left out.",
    ]
