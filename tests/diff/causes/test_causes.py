"""The ranking of causes. Each case makes one edit, beside harmless ones, and says what slowed."""

import json
import shutil

import pytest

import profviewer
from profviewer.cli.main import main
from profviewer.diff.causes.effects import find_effects
from profviewer.formats.write import write_profile
from tests.diff.builds import BUILD_A, BUILD_B, STEADY, comparison, report, run
from tests.diff.causes.built import build, compare, record

DECOYS = [("long enough", "long indeed"), ("0.75", "0.76"), ("the first slot", "a slot")]
PROBE = {"main;batch;probe": 900, "main;dispatch;probe": 900}
MACRO = ("((x) & (BUCKETS - 1))", "((x) % (BUCKETS - table[0]))")


@pytest.mark.parametrize(
    ("edit", "more", "place", "said"),
    [
        (MACRO, PROBE, ("sizes.h", 2), "a division appeared"),
        (("BUCKETS 64", "BUCKETS 8"), PROBE, ("sizes.h", 1), "uses SLOT, which depends on BUCKETS"),
        (
            ("static int scale", "__attribute__((noinline))\nstatic int scale"),
            {"main;batch;probe;scale": 600},
            ("app.c", 7),
            "scale is no longer inlined",
        ),
        (
            ("sum += values[i];", "if (values[i] < 0) break;\nsum += values[i];"),
            {"main;total": 1600},
            ("app.c", 19),
            "the loop is no longer vectorised (it was 128-bit)",
        ),
        (
            ("i < n; i++) found", "i < n * 4; i++) found"),
            {"main;batch;probe": 1200},
            ("app.c", 46),
            "lies under batch",
        ),
        (
            ("rounds = 100", "rounds = 400"),
            {"main;batch;probe": 1200, "main;batch": 1600},
            ("app.c", 4),
            "main uses rounds",
        ),
    ],
    ids=["macro", "constant", "inlining", "vectorisation", "caller", "variable"],
)
def test_the_edit_that_matters_comes_first(base, tmp_path, edit, more, place, said):
    first, *others = compare(base, build(tmp_path, [*DECOYS, edit]), more)["causes"]
    assert (first["kind"], first["likelihood"]) == ("source", "likely")
    assert (first["file"], first["line"]) == (str(tmp_path / place[0]), place[1])
    assert edit[1].partition("\n")[0] in first["text"]
    assert said in " ".join(first["evidence"])
    assert "likely" not in [cause["likelihood"] for cause in others]
    texts = "".join(cause["text"] for cause in others)
    assert "long indeed" in texts and "0.76" in texts and "a slot" not in texts


def test_flags_are_named_without_those_that_change_no_code(base, tmp_path):
    new = build(tmp_path, DECOYS, "-fno-tree-vectorize -g3 -Wall")
    first = compare(base, new, {"main;total": 1600})["causes"][0]
    assert first["text"] == "Compiler flags: -fno-tree-vectorize added\n+ -fno-tree-vectorize"
    assert (first["kind"], first["functions"]) == ("flags", ["total"])


def test_without_source_the_machine_code_is_the_cause(base, tmp_path):
    new = build(tmp_path, [("i < 256", "i < 1024"), ("rounds = 100", "rounds = 7")])
    (new / "app.c").unlink()
    causes = compare(base, new, {"main;total": 1600})["causes"]
    assert causes[0]["text"] == "The machine code of total changed"
    assert causes[0]["evidence"][0] == "In total, only a constant differs (1024 → 4096)."
    assert causes[1]["text"] == "rounds starts as 7, where it was 100"


def test_alignment_is_the_cause_when_nothing_else_differs(tmp_path):
    base, new = (
        build(
            tmp_path / str(n),
            [("noipa", f"noipa, aligned(64), patchable_function_entry({n}, {n})")],
        )
        for n in (64, 88)
    )
    for folder in (base, new):
        (folder / "app.c").unlink()
    large = {"main;total": 40_000, "main;damp": 40_000}
    found = profviewer.compare(
        record(base, large), record(new, {"main;total": 52_000, "main;damp": 28_000})
    )
    assert [cause["kind"] for cause in found["causes"]] == ["alignment"]
    assert "total starts at byte 24, not 0" in found["causes"][0]["text"]


def test_nothing_is_likely_when_nothing_changed(base, tmp_path):
    causes = compare(base, build(tmp_path, DECOYS))["causes"]
    assert len(causes) == 2 and not any(cause["functions"] for cause in causes)


def test_an_unchanged_function_names_the_callers_of_its_extra_time(base):
    other = shutil.copytree(base, base.with_name("again"), dirs_exist_ok=True)
    found = compare(base, other, {"main;batch;total": 900})
    assert found["causes"] == []
    assert found["slower_unchanged"] == [
        {"name": "total", "callers": [{"name": "batch", "delta": 900}]}
    ]


def test_another_machine_is_a_cause():
    base, new = (run(STEADY | {"main;work": count}, build="A") for count in (500, 1500))
    sides = [
        [each.replace(meta=each.meta.replace(extra={"CPUName": name}))] * 3
        for each, name in ((base, "Fast"), (new, "Slow"))
    ]
    (cause,) = report(*sides)["causes"]
    assert (cause["kind"], cause["functions"]) == ("machine", ["work"])
    assert cause["text"].endswith("- Fast\n+ Slow")


@pytest.mark.parametrize("how", ["saved", "packed", "kept"])
def test_the_causes_outlive_the_builds(how, tmp_path, capsys):
    folders = [build(tmp_path / "a"), build(tmp_path / "b", [*DECOYS, MACRO], "-fwrapv")]
    missed = ("main;greet",) if how != "packed" else ()  # a pack knows only its own run
    runs = [record(folders[0], without=missed)[0], record(folders[1], PROBE)[0]]
    runs = [path.rename(tmp_path / f"{side}.json") for side, path in enumerate(runs)]

    def answer(*arguments):
        assert main(["diff", "--json", *map(str, arguments)]) == 0
        found = json.loads(capsys.readouterr().out)
        return found["causes"], [(row["name"], row["code_changed"]) for row in found["functions"]]

    cache = [] if how == "kept" else ["--no-cache"]
    before = answer(*runs, *cache, "--save", tmp_path / "both.pvcmp")
    assert [cause["kind"] for cause in before[0][:4]] == ["source", "flags", "source", "source"]
    if how == "packed":
        for path in runs:
            assert main(["convert", str(path), "--pack", "-o", f"{path}.gz", *cache]) == 0
        runs = [f"{path}.gz" for path in runs]
    capsys.readouterr()
    for folder in folders:
        shutil.rmtree(folder)
    assert answer(*([tmp_path / "both.pvcmp"] if how == "saved" else runs), *cache) == before


def test_a_script_is_judged_by_its_text_and_what_it_imports(tmp_path):
    script = (
        'const { LIMIT } = require("./settings");\n'
        "function scan(items) {\n  return items.slice(0, LIMIT);\n}\n"
        "function show(item) {\n  return `${item}`; // as it is\n}\n"
        "function rare() {\n  return 1;\n}\n"
    )
    edited = script.replace("as it is", "plainly").replace("return 1", "return 2")
    sides = []
    for name, text, limit, count in (("a", script, 10, 300), ("b", edited, 500, 1500)):
        (folder := tmp_path / name).mkdir()
        (folder / "app.js").write_text(text)
        (folder / "settings.js").write_text(f"const LIMIT = {limit};\nexports.LIMIT = LIMIT;\n")
        places = {"scan": (2, count), "show": (5, 900), "rare": (8, 900)}
        stacks = {f"{f}@app.js|{folder}/app.js:{line}": n for f, (line, n) in places.items()}
        write_profile(run(stacks, has_lines=False), folder / "run.json")
        sides.append([folder / "run.json"] * 3)
    found = profviewer.compare(*sides)
    changed = {row["name"]: row["code_changed"] for row in found["functions"]}
    assert changed == {"scan": False, "show": False, "rare": True}
    assert [cause["text"].partition("\n")[0] for cause in found["causes"]] == [
        "Edit to LIMIT at settings.js:1",
        "Edit in rare at app.js:9",
    ]


def test_the_text_and_markdown_say_why_and_can_list_only_changed_code(capsys):
    sides = ["diff", "--base", *map(str, BUILD_A), "--new", *map(str, BUILD_B)]
    main([*sides, "--changed-code"])
    table, why = capsys.readouterr().out.split("\nWhy\n")
    assert "checksum" in table and "rotate_left" not in table
    assert why.startswith("\nLikely: Edit in geom::Grid::neighbours(float) const at geom.cpp:43\n")
    assert "a square root appeared" in why
    main([*sides, "--markdown"])
    assert "```diff\n- for (size_t j = i + 1;" in capsys.readouterr().out


def test_the_callers_of_extra_time_are_outside_the_standard_library():
    stack = "main;load;operator new@libstdc++.so.6;malloc@libc.so.6"
    both = comparison(STEADY | {stack: 500}, STEADY | {stack: 1500})
    difference = both.difference()
    (effect,) = find_effects(difference, builds_differ=True).each
    name = difference.view.profile.func_name
    assert [(name(func), round(ms)) for func, ms in effect.callers] == [("load", 1000)]


@pytest.mark.parametrize(
    "more",
    [{"walk": 1500}, {"walk;trim": 1500, "walk;trim;closure": 200}],
    ids=["inlined by the JIT", "with a new closure"],
)
def test_a_scripts_edit_outranks_one_in_its_caller(tmp_path, more):
    script = "function trim(text) {\n  return text.trim();\n}\n" + "\n" * 9
    script += "function walk(all) {\n  if (!all) return;\n  all.map(trim);\n}\n"
    edited = script.replace("text.trim()", "[...text].filter((c) => c > ' ')")
    edited, starts = edited.replace("!all", "!all.length"), {"walk": 13, "trim": 1, "closure": 2}
    sides = []
    for name, text, extra in (("a", script, {}), ("b", edited, more)):
        (folder := tmp_path / name).mkdir()
        (folder / "app.js").write_text(text)
        frame = {f: f"{f}@app.js|{folder}/app.js:{line}" for f, line in starts.items()}
        counts = {"walk": 300, "walk;trim": 300} | extra
        stacks = {";".join(map(frame.get, k.split(";"))): n for k, n in counts.items()}
        profile = run(STEADY | stacks)
        on_trims_line = profile.frames.replace(line=profile.frames.line + 1)
        write_profile(profile.replace(frames=on_trims_line), folder / "run.json")
        sides.append([folder / "run.json"] * 3)
    first, second = profviewer.compare(*sides)["causes"]
    assert first["text"].startswith("Edit in trim at app.js:2") and first["likelihood"] == "likely"
    assert second["likelihood"] != "likely"


@pytest.mark.parametrize(("text", "is_linked"), [("no such item", False), ("^(a+)+$", True)])
def test_a_reworded_message_explains_nothing(tmp_path, text, is_linked):
    sides = []
    for name, string, count in (("a", "not found", 300), ("b", text, 1500)):
        (script := tmp_path / name / "app.js").parent.mkdir()
        script.write_text(f"function find(all) {{\n  use('{string}');\n}}\n")
        write_profile(run(STEADY | {f"find@app.js|{script}:1": count}), tmp_path / f"{name}.json")
        sides.append([tmp_path / f"{name}.json"] * 3)
    (cause,) = profviewer.compare(*sides)["causes"]
    assert (cause["likelihood"] == "likely") == is_linked
