import json

import pytest

import profviewer
from profviewer.cli.main import main
from profviewer.formats.write import write_profile
from tests.marker_support import Recording, begin, mark, schema


@pytest.fixture
def run(tmp_path, capsys):
    rows = (
        begin("Read", 1010, type="IO", size=2000),
        mark("Tick\x1b[2J", 1015, category=1),
        mark("Read", end=1030),
        mark("Paint", 1060, 1070.5),
    )
    recording = Recording().thread(markers=rows, samples={"time": range(1000, 1100)})
    recording.thread("quiet", ()).thread("other", (), [mark("Wake", 1001)])
    write_profile(recording.build(schema("IO", fields={"size": "bytes"})), tmp_path / "p.json")

    def run(*words, status=0):
        assert main(["markers", str(tmp_path / "p.json"), *words]) == status
        out, error = capsys.readouterr()
        return json.loads(out)["markers"] if "--json" in words else error if status else out

    return run


def test_json_counts_milliseconds_from_the_start(run):
    keys = ("name", "start", "end", "category", "fields")
    assert [tuple(marker[key] for key in keys) for marker in run("--json")] == [
        ("Read", 10, 30, "Other", {"size": 2000}),
        ("Tick\x1b[2J", 15, None, "Script", {}),
        ("Paint", 60, 70.5, "Other", {}),
    ]


@pytest.mark.parametrize(
    ("words", "starts"),
    [
        (("--search", "size:2000,paint"), [10, 60]),
        (("--search=-name:read",), [15, 60]),
        (("--range", "0.02:0.06"), [10]),
        (("--thread", "all", "--limit", "2"), [1, 10]),
    ],
)
def test_options(run, words, starts):
    assert [marker["start"] for marker in run("--json", *words)] == starts


def test_table(run):
    assert run("--limit", "2").splitlines() == [
        "Start (s)  Duration (ms)  Category  Name         Details",
        " 0.010000         20.000  Other     Read         Size: 2 kB",
        " 0.015000              —  Script    Tick\\x1b[2J",
        "… 1 more (--limit 0 prints all)",
    ]
    assert run("--thread", "quiet") == "No markers.\n"


def test_a_regular_expression_is_refused_rather_than_misread(run):
    assert "regular expression" in run("--search", "R.*", "--regex", status=2)


def test_the_spans_of_a_trace_choose_the_thread_of_top_but_not_of_markers(tmp_path):
    spans = [(1, "short", 10), (2, "long", 900)]
    events = [{"ph": "X", "pid": 1, "tid": t, "name": n, "ts": 0, "dur": d} for t, n, d in spans]
    (tmp_path / "trace.json").write_text(json.dumps(events))
    with profviewer.load(tmp_path / "trace.json") as trace:
        assert [marker["name"] for marker in trace.markers()["markers"]] == ["short"]
        assert [function["name"] for function in trace.top()["functions"]] == ["long"]
