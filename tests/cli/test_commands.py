"""`info`, `top` and `tree` on the bundled demo and on constructed files."""

import json
import subprocess
import sys

import pytest

from profviewer.cli.main import main
from profviewer.formats.write import write_profile
from tests.formats.importers import specimens
from tests.support import DEMOS, profile_from_stacks

NATIVE = str(DEMOS / "native/a/run1.json.gz")


@pytest.fixture
def small(tmp_path):
    busy = [
        "main;parse@libp;lex@libp 3",
        "main;parse@libp 1",
        "main;draw;lex@libp 2",
        "main;ui.js 4",
    ]
    write_profile(
        profile_from_stacks(threads={"quiet": ["wait 1"], "busy": busy}), tmp_path / "p.json"
    )
    return str(tmp_path / "p.json")


@pytest.fixture
def ask(capsys):
    def ask(*words):
        assert main([*words, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return ask


def weights(report):
    return {f["name"]: (f["self"], f["total"]) for f in report["functions"]}


def outline(nodes):
    return [(n["name"], n["self"], n["total"], outline(n["children"])) for n in nodes]


def test_top_lists_the_busiest_thread_by_self(ask, small):
    report = ask("top", small)
    assert (report["unit"], report["total"]) == ("samples", 10)
    assert list(weights(report).items()) == [
        ("lex", (5, 5)),
        ("ui.js", (4, 4)),
        ("parse", (1, 4)),
        ("main", (0, 10)),
        ("draw", (0, 2)),
    ]
    assert report["functions"][0]["resource"] == "libp"


@pytest.mark.parametrize(
    ("options", "selfs"),
    [
        ("--thread quiet", {"wait": 1}),
        ("--thread 0 --thread busy --limit 4", {"lex": 5, "ui.js": 4, "parse": 1, "wait": 1}),
        ("--range 0.001:0.003", {"parse": 1, "lex": 2}),
        ("--range 0.003:", {"ui.js": 4}),
        ("--search LEX,draw", {"lex": 2}),
        ("--search ^(ui|dr) --regex", {"lex": 2, "ui.js": 4}),
        ("--only js", {"ui.js": 4}),
        ("--only native", {"lex": 5, "parse": 1, "main": 4}),
        ("--transform merge-function:le", {"parse": 4, "draw": 2, "ui.js": 4}),
        ("--transform focus-subtree:main;parse", {"lex": 3, "parse": 1}),
        (
            "--transform collapse-resource:lex --transform drop-function:draw",
            {"libp": 4, "ui.js": 4},
        ),
    ],
)
def test_shared_options(ask, small, options, selfs):
    found = weights(ask("top", small, *options.split()))
    assert {name: own for name, (own, _) in found.items() if own} == selfs


def test_tree_to_a_depth_keeps_self_and_total(ask, small):
    children = [("parse", 1, 4, []), ("ui.js", 4, 4, []), ("draw", 0, 2, [])]
    assert outline(ask("tree", small, "--depth", "2")["roots"]) == [("main", 0, 10, children)]


def test_inverted_tree(ask, small):
    callers = [("parse", 0, 3, [("main", 0, 3, [])]), ("draw", 0, 2, [("main", 0, 2, [])])]
    assert outline(ask("tree", small, "--invert")["roots"])[0] == ("lex", 5, 5, callers)


def test_an_empty_tree_is_valid_json(ask, small):
    assert ask("tree", small, "--search", "nothing") == {
        "unit": "samples",
        "metric": "samples",
        "total": 0,
        "coverage": 0.9091,
        "roots": [],
    }


def test_a_tree_of_any_depth_is_printed(tmp_path, capsys):
    names = [f"f{level}" for level in range(5000)]
    write_profile(profile_from_stacks(";".join(names) + " 1"), tmp_path / "deep.json")
    assert main(["tree", str(tmp_path / "deep.json"), "--json"]) == 0
    text = capsys.readouterr().out
    assert text.count('"children":[') == 5000
    assert text.endswith("]}" * 5001 + "\n")


def test_info_says_where_symbols_came_from(ask):
    report = ask("info", NATIVE)
    assert (report["format"], report["version"]) == ("processed", 49)
    assert [thread["index"] for thread in report["threads"]] == list(range(len(report["threads"])))
    assert report["threads"][0]["samples"] == 0
    found = {lib["name"]: lib["found"] for lib in report["libs"]}
    assert found["libgeom.so"] == str(DEMOS / "native/a/libgeom.so")


def test_the_demo_has_names_unless_symbolication_is_off(ask):
    assert "checksum" in weights(ask("top", NATIVE, "--thread", "all", "--fold-inlines"))
    assert all(name.startswith("0x") for name in weights(ask("top", NATIVE, "--no-symbolicate")))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--thread 9", "no thread '9'; the threads are: 0 (quiet); 1 (busy)"),
        ("--transform merge-function:a", "matches 4 functions: draw; main; parse; wait"),
        ("--transform merge-function:zzz", "no function matches 'zzz'"),
        ("--transform melt:main", "no transform 'melt'"),
        ("--range 2:1", "its end must follow its start"),
        ("--weight cpu", "no 'cpu' weight"),
    ],
)
def test_bad_usage_names_the_file_and_the_cause(small, capsys, options, message):
    assert main(["top", small, *options.split()]) == 2
    captured = capsys.readouterr()
    assert captured.out == ""
    assert captured.err.startswith("profviewer: p.json: ")
    assert message in captured.err


@pytest.mark.parametrize("command", ["top", "tree", "top --json", "tree --json", "info"])
def test_names_cannot_steer_the_terminal(tmp_path, capsys, command):
    name = "a\x1b[2J\x9b\rb"
    write_profile(profile_from_stacks(threads={name: [f"{name} 1"]}), tmp_path / "p.json")
    assert main([*command.split(), str(tmp_path / "p.json")]) == 0
    text = capsys.readouterr().out
    assert "[2J" in text
    assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize("command", ["info", "top", "tree", "markers", "source", "asm", "diff"])
def test_text_commands_never_import_qt(command):
    last = {"source": ["checksum"], "asm": ["checksum"], "diff": [NATIVE]}.get(command, [])
    words = [sys.executable, "-X", "importtime", "-m", "profviewer", command, NATIVE, *last]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "numpy" in done.stderr
    assert "PySide6" not in done.stderr


@pytest.mark.parametrize("options", ["--bogus", "--limit x", "--max-size 0", "--max-size 1Q"])
def test_a_usage_error_is_one_line(small, capsys, options):
    with pytest.raises(SystemExit, match="2"):
        main(["top", small, *options.split()])
    (line,) = capsys.readouterr().err.splitlines()
    assert options.split()[0] in line
    assert line.endswith("See `profviewer top --help`")


@pytest.mark.parametrize(("size", "status"), [("0.5K", 2), ("512", 2), ("0.5MiB", 0), ("1gb", 0)])
def test_sizes_as_people_write_them(small, size, status):
    assert main(["top", small, "--max-size", size]) == status


@pytest.mark.parametrize("command", ["info", "top", "tree", "markers"])
def test_a_huge_limit_prints_everything(capsys, command):
    outputs = []
    for limit in ("0", "9" * 30):
        assert main([command, NATIVE, "--thread", "all", "--no-symbolicate", "--limit", limit]) == 0
        outputs.append(capsys.readouterr().out)
    assert outputs[0] == outputs[1]


def test_info_obeys_the_limit(ask, small):
    assert [t["name"] for t in ask("info", small, "--limit", "1")["threads"]] == ["quiet"]


@pytest.mark.parametrize("command", ["top", "tree"])
def test_an_empty_table_says_so(small, capsys, command):
    assert main([command, small, "--search", "nothing"]) == 0
    assert capsys.readouterr().out.startswith("No samples")


def test_a_path_may_hold_names_with_semicolons(ask, tmp_path):
    profile = profile_from_stacks("main;sum<[u8, 4]>;add 3", "main;add 1")
    renamed = profile.replace(strings=[text.replace(",", ";") for text in profile.strings])
    write_profile(renamed, tmp_path / "p.json")
    report = ask("top", str(tmp_path / "p.json"), "--transform", "focus-subtree:main;sum<[u8; 4]>")
    assert weights(report) == {"add": (3, 3), "sum<[u8; 4]>": (0, 3)}


def test_closed_streams_neither_crash_nor_mix(small, capsys, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", None)
        assert main(["top", small, "--thread", "9"]) == 2
        sys.stderr.close()
    assert capsys.readouterr().out == ""
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        assert main(["top", small, "--json"]) == 0
        sys.stdout.close()


@pytest.mark.parametrize(("thread", "warned"), [("0", False), ("all", True)])
def test_adding_up_dhats_measures_is_warned_of(tmp_path, capsys, thread, warned):
    (tmp_path / "dhat.json").write_text(json.dumps(specimens.dhat()))
    assert main(["top", str(tmp_path / "dhat.json"), "--thread", thread]) == 0
    assert ("sum means nothing" in capsys.readouterr().err) == warned
    assert main(["diff", *[str(tmp_path / "dhat.json")] * 2, "--thread", thread]) == 0
    assert ("sum means nothing" in capsys.readouterr().out) == warned


def test_a_wrong_thread_lists_namesakes_with_their_processes(tmp_path, capsys):
    profile = profile_from_stacks("main 1")
    names = [("io", "app"), ("io", "helper"), ("draw", "app")]
    threads = (profile.threads[0].replace(name=n, process_name=p, pid=p) for n, p in names)
    write_profile(profile.replace(threads=tuple(threads)), tmp_path / "p.json")
    assert main(["top", str(tmp_path / "p.json"), "--thread", "9"]) == 2
    assert "0 (io of app); 1 (io of helper); 2 (draw)" in capsys.readouterr().err.replace(
        "\n  ", "; "
    )


@pytest.mark.parametrize("command", ["top", "tree"])
def test_the_default_thread_says_what_it_covers(small, capsys, command):
    assert main([command, small]) == 0
    assert "Thread 1 holds 90.9% of the samples" in capsys.readouterr().err
    assert main([command, small, "--thread", "all"]) == 0
    assert capsys.readouterr().err == ""
