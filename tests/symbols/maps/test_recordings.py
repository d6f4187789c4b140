"""Real recordings of bundled and transpiled TypeScript."""

import base64
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import profviewer
from profviewer.cli.main import main
from profviewer.workspace.code.source import source_listing
from tests.support import DEMOS, recording
from tests.symbols.maps.building import mappings, write_cpuprofile
from tests.workspace.code.sessions import assembly_of, open_file, source_of, view_of

MINIFIED = ("esbuild", "es2015", "terser", "webpack", "swc", "vite")
PLAIN = ("inline", "tsc", "tsc-es2015", "webpackdev", "bun")
HASH = "file:///tmp/rec/node-ts/src/hash.ts"


def copy(name, folder):
    """Copy deep enough that the folder above holds nothing either."""
    return shutil.copytree(recording("source-maps", name), folder / name / name)


def weights(listing):
    return {
        n: w for n, w in zip(listing.numbers.tolist(), listing.self * listing.own, strict=True) if w
    }


def hottest(path, **options):
    with profviewer.load(path, **options) as profile:
        return profile.top(limit=1)["functions"][0]["name"], profile.warnings


@pytest.mark.parametrize("bundler", MINIFIED + PLAIN)
def test_each_shape_of_function_has_its_own_name_and_lines(bundler):
    folder = recording("source-maps", "bundlers")
    session = open_file(folder / f"{bundler}.cpuprofile")
    assert session.warnings == []
    hot_lines = {
        match[1]: (file.name, number)
        for file in (folder / "src").iterdir()
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1)
        if (match := re.search(r"% \d+; // (.*)", line))
    }
    assert len(hot_lines) == 10
    funcs = session.engine.funcs
    for name, (file, line) in hot_lines.items():
        keys = map(funcs.key, funcs.named(name))
        # For an old target, an async function is compiled to two.
        keys = [key for key in keys if key.file.endswith(file) and 0 < line - key.line <= 3]
        listing = source_listing(
            session, view_of(session), np.flatnonzero(funcs.mask(keys)).tolist()
        )
        assert listing.lines[line - 1].endswith(f"// {name}")
        assert listing.warning is None
        if bundler in MINIFIED:
            assert "but no columns" in listing.note
            assert not listing.self[line - 1]
        else:
            assert listing.self[line - 1] > 0
    assert funcs.key(*funcs.named("scramble")).resource == "@acme/mix"
    assert funcs.shown_by("content")[funcs.named("declared")].all()


def test_builds_are_compared_by_their_original_names(tmp_path, capsys):
    folder = copy("node-ts", tmp_path)
    base, new = folder / "a.cpuprofile", folder / "b" / "b.cpuprofile"
    assert main(["diff", str(base), str(new), "--fail-over", "2"]) == 0
    document = json.loads(new.read_text())
    (node,) = (n["id"] for n in document["nodes"] if n["callFrame"]["functionName"] == "countOdd")
    rows = zip(document["samples"], document["timeDeltas"], strict=True)
    tripled = [row for row in rows for _ in range(3 if row[0] == node else 1)]
    document["samples"], document["timeDeltas"] = zip(*tripled, strict=True)
    new.write_text(json.dumps(document))
    capsys.readouterr()
    assert main(["diff", str(base), str(new), "--fail-over", "2"]) == 1
    assert capsys.readouterr().err.endswith(": countOdd\n")


@pytest.mark.parametrize("gone", [["dist"], ["dist", "b/dist"]])
def test_minified_builds_without_their_maps_get_no_verdict(gone, tmp_path, capsys):
    folder = copy("node-ts", tmp_path)
    for name in gone:
        shutil.rmtree(folder / name)
    runs = [str(folder / "a.cpuprofile"), str(folder / "b" / "b.cpuprofile")]
    assert main(["diff", *runs, "--fail-over", "2"]) == 2
    assert "source map" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("replaced", "reason"),
    [
        (["app.js", "app.js.map"], "app.js was rebuilt after the recording"),
        (["app.js.map"], "app.js.map is of another build"),
    ],
)
def test_a_later_builds_map_is_not_used(replaced, reason, tmp_path):
    folder = copy("node-ts", tmp_path)
    shutil.copytree(folder / "dist", tmp_path / "earlier")
    for name in replaced:
        shutil.copy(folder / "b" / "dist" / name, folder / "dist")
    name, (warning,) = hottest(folder / "a.cpuprofile")
    assert name == "l"
    assert reason in warning
    assert hottest(folder / "a.cpuprofile", sources=[tmp_path / "earlier"]) == ("checksum", [])


@pytest.mark.parametrize("bundler", ["esbuild", "terser", "webpack", "vite"])
@pytest.mark.parametrize("map_of", ["esbuild", "terser"])
def test_a_map_is_checked_without_its_script_too(bundler, map_of, tmp_path):
    folder = recording("source-maps/bundlers")
    shutil.copy(folder / map_of / "main.js.map", tmp_path)
    session = open_file(Path(shutil.copy(folder / f"{bundler}.cpuprofile", tmp_path)))
    assert ("declared" in session.engine.funcs.names) == (bundler == map_of)
    assert bool(session.warnings) == (bundler != map_of)


@pytest.mark.parametrize(("text", "reason"), [("{", "not JSON"), (None, "was not found")])
def test_a_damaged_or_missing_map_is_a_warning(text, reason, tmp_path):
    folder = copy("node-ts", tmp_path)
    file = folder / "dist" / "app.js.map"
    file.unlink() if text is None else file.write_text(text)
    name, (warning,) = hottest(folder / "a.cpuprofile")
    assert name == "l"
    assert reason in warning


def test_names_come_from_the_map_where_there_is_no_original_text(tmp_path):
    folder = copy("bundlers", tmp_path)
    shutil.rmtree(folder / "src")
    file = folder / "esbuild" / "main.js.map"
    file.write_text(json.dumps({**json.loads(file.read_bytes()), "sourcesContent": None}))
    names = set(open_file(folder / "esbuild.cpuprofile").engine.funcs.names)
    assert names >= {"declared", "arrow", "typed", "waited", "Grid", "#hidden", "get area"}


@pytest.mark.parametrize("how", ["kept", "packed"])
def test_a_map_outlives_its_build(how, tmp_path):
    folder = copy("node-ts", tmp_path)
    path = folder / "a.cpuprofile"
    if how == "packed":
        packed = tmp_path / "packed.json"
        assert main(["convert", str(path), "-o", str(packed), "--pack", "--no-cache"]) == 0
        path = packed
    else:
        profviewer.load(path).close()
    shutil.rmtree(folder / "dist")
    session = open_file(path)
    listing = source_of(session, "checksum")
    assert (listing.file, listing.warning) == (HASH, None)
    assert listing.lines[7].endswith("// HOT")
    funcs = session.engine.funcs.named("checksum")
    generated = source_listing(session, view_of(session), funcs, file=listing.generated)
    assert generated.lines[0].startswith("function l(")
    assert weights(generated) == {1: 2677}


def test_a_profile_saved_without_packing_has_the_names_but_no_text(tmp_path):
    saved = tmp_path / "saved.json"
    assert (
        main(["convert", str(recording("source-maps/node-ts/a.cpuprofile")), "-o", str(saved)]) == 0
    )
    assert "Math.imul" not in saved.read_text()
    funcs = open_file(saved).engine.funcs
    key = funcs.key(*funcs.named("checksum"))
    assert (key.file, key.line) == (HASH, 4)


def test_a_trace_may_hold_its_scripts_and_maps(tmp_path):
    folder = recording("source-maps/node-ts")
    url = "https://example.com/js/app.js"
    text = (folder / "a.cpuprofile").read_text().replace("file:///tmp/rec/node-ts/dist/app.js", url)
    profile, script = json.loads(text), (folder / "dist/app.js").read_text()
    count, column = len(profile["samples"]), script.index("Math.imul") + 1
    (hot,) = (n["id"] for n in profile["nodes"] if n["callFrame"]["functionName"] == "l")
    chunk = {
        "cpuProfile": profile,
        "timeDeltas": profile["timeDeltas"],
        "lines": [int(sample == hot) for sample in profile["samples"]],
        "columns": [column] * count,
    }
    events = [
        ("Profile", {"startTime": 0}),
        ("ProfileChunk", chunk),
        ("ScriptCatchup", {"scriptId": 5, "url": url}),
        ("LargeScriptCatchup", {"scriptId": 5, "splitIndex": 1, "sourceText": script[99:]}),
        ("LargeScriptCatchup", {"scriptId": 5, "splitIndex": 0, "sourceText": script[:99]}),
    ]
    source_map = json.loads((folder / "dist/app.js.map").read_text())
    entry = {"url": url, "sourceMapUrl": "/maps/v1/app.js.map", "sourceMap": source_map}
    trace = {
        "metadata": {"sourceMaps": [entry]},
        "traceEvents": [{"name": n, "ph": "P", "ts": 0, "args": {"data": d}} for n, d in events],
    }
    (tmp_path / "trace.json").write_text(json.dumps(trace))
    session = open_file(tmp_path / "trace.json")
    listing = source_of(session, "checksum")
    assert (listing.file, weights(listing)) == ("https://example.com/maps/src/hash.ts", {8: 2677})
    assert listing.lines[7].endswith("// HOT")
    funcs = session.engine.funcs.named("checksum")
    assert source_listing(session, view_of(session), funcs, file=url).found.text == script


def test_a_firefox_profile_names_its_map(tmp_path):
    url = "https://example.com/app.js"
    shutil.copy(recording("source-maps/node-ts/dist/app.js.map"), tmp_path / "hidden.map")

    def table(keys, *rows):
        return {"schema": {key: at for at, key in enumerate(keys.split())}, "data": rows}

    thread = {
        "name": "GeckoMain",
        "samples": table("stack time", [0, 1]),
        "stackTable": table("prefix frame", [None, 0]),
        "frameTable": table("location line column", [0, 1, 82]),
        "markers": table("name startTime"),
        "stringTable": [f"l ({url}:1:11)[0]"],
    }
    gecko = {
        "meta": {"version": 34, "interval": 1, "startTime": 0},
        "sources": table("id filename sourceMapURL", ["1", url, "hidden.map"]),
        "libs": [],
        "threads": [thread],
    }
    (tmp_path / "gecko.json").write_text(json.dumps(gecko))
    assert weights(source_of(open_file(tmp_path / "gecko.json"), "checksum")) == {8: 1}


def test_a_typescript_line_has_its_machine_code():
    session = open_file(DEMOS / "typescript" / "run.json.gz")
    source, code = source_of(session, "mandelbrot"), assembly_of(session, "mandelbrot")[0].code
    assert source.lines[source.hottest_row()].lstrip().startswith("while (steps < limit")
    by_mnemonic = {"vucomisd": set(), "vsubsd": set()}
    for instruction, chain in zip(code.instructions, code.chains, strict=True):
        if instruction.mnemonic in by_mnemonic and chain and chain[0].function == "escapeTime":
            assert [(f.function, f.file) for f in chain[1:]] == [("mandelbrot", source.file)]
            by_mnemonic[instruction.mnemonic].add(chain[0].line)
    # The function's one comparison of floats, and its one subtraction.
    assert by_mnemonic == {"vucomisd": {11}, "vsubsd": {12}}


def test_text_that_was_transpiled_in_memory_gets_weight_only_on_declarations():
    session = open_file(recording("source-maps/node-tsx/a.cpuprofile"))
    listing = source_of(session, "checksum")
    assert weights(listing) == {4: 3029}
    assert listing.lines[3].startswith("export function checksum")
    assert "transpiled text" in listing.note
    assert listing.generated is None
    assert weights(source_of(session, "fill")).keys() == {13}


def test_ticks_are_not_scaled_up_where_bun_has_lines_for_few_samples():
    listing = source_of(open_file(recording("source-maps/bun/a.cpuprofile")), "checksum")
    assert weights(listing) == {4: 1698 - 17, 7: 11, 8: 6}
    assert listing.note.startswith("No line for 1,681 samples")


def test_a_cpuprofiles_lines_are_its_position_ticks():
    path = recording("other/hot.cpuprofile")
    ticks = Counter()
    for node in json.loads(path.read_text())["nodes"]:
        if node["callFrame"]["functionName"] == "fib":
            ticks.update({tick["line"]: tick["ticks"] for tick in node.get("positionTicks", ())})
    assert weights(source_of(open_file(path, source_dirs=(recording("jit"),)), "fib")) == ticks


def test_other_comments_may_follow_the_link(tmp_path):
    document = {
        "sources": ["a.ts"],
        "sourcesContent": ["function original() {}"],
        "mappings": mappings([[(0, 0, 0, 0), (9, 0, 0, 9)]]),
    }
    encoded = base64.b64encode(json.dumps(document).encode()).decode()
    link = f"//# sourceMappingURL=data:application/json;base64,{encoded}"
    (tmp_path / "a.js").write_text(f"function f(){{}}\n{link}\n//# debugId=1\n")
    path = write_cpuprofile(tmp_path / "a.cpuprofile", "file:///gone/a.js", [("f", 0, 10)])
    assert hottest(path) == ("original", [])


def test_what_v8_makes_up_for_a_class_does_not_make_its_script_look_rebuilt(tmp_path):
    script = recording("source-maps/node-ts/dist/app.js")
    text = script.read_text()
    functions = [("u", 0, text.index("class")), ("", 0, text.index("total"))]
    session = open_file(write_cpuprofile(tmp_path / "a.cpuprofile", script.as_uri(), functions))
    assert (session.engine.funcs.names[:2], session.warnings) == (["Counter", "(anonymous)"], [])


def places(script, pattern):
    """Return the line and column, from 0, of the first group of each match."""
    return [
        (number, match.start(1))
        for number, line in enumerate(script.read_text().splitlines())
        for match in re.finditer(pattern, line)
    ]


@pytest.mark.parametrize("compiler", ["tsc", "swc", "babel"])
def test_a_state_machine_is_its_generator_and_a_helper_is_not(compiler, tmp_path):
    script = recording("source-maps/es5", compiler, "work.js")
    machines = places(script, r"\bfunction ?(\()_(?:a|state|context\d*)\) \{$")
    helper = r"(?:function (?:asyncGeneratorStep)|__awaiter\) \|\| function )(\()"
    name = "__awaiter" if compiler == "tsc" else "asyncGeneratorStep"
    functions = [*(("", *at) for at in machines), (name, *places(script, helper)[0])]
    session = open_file(write_cpuprofile(tmp_path / "a.json", script.as_uri(), functions))
    keys = map(session.engine.funcs.key, range(3))
    assert {(key.name, Path(key.file).name) for key in keys} == {
        ("later", "work.ts"),
        ("steps", "work.ts"),
        (name, "work.js"),
    }


@pytest.fixture
def deno(monkeypatch, tmp_path):
    folder = copy("deno", tmp_path)
    monkeypatch.setenv("DENO_DIR", str(folder / "cache"))
    return folder


def test_denos_profiler_gives_lines_of_the_text_in_its_cache(deno):
    nodes = json.loads((deno / "a.cpuprofile").read_text())["nodes"]
    (node,) = (n for n in nodes if n["callFrame"]["functionName"] == "checksum")
    ticks = sum(each["ticks"] for each in node["positionTicks"] if each["line"] == 6)
    listing = source_of(open_file(deno / "a.cpuprofile"), "checksum")
    assert listing.lines[14].endswith("// HOT checksum")
    assert weights(listing)[15] == pytest.approx(ticks, abs=2)
    assert not weights(listing).keys() & {11, 12}  # the top level's lines there


@pytest.mark.parametrize("fault", ["no cache", "edited"])
def test_denos_lines_are_not_used_without_that_text(deno, fault):
    if fault == "edited":
        (deno / "work.ts").write_text((deno / "work.ts").read_text() + "// more\n")
    else:
        shutil.rmtree(deno / "cache")
    listing = source_of(open_file(deno / "a.cpuprofile"), "checksum")
    assert weights(listing).keys() == {10} and "transpiled text" in listing.note


def test_a_script_with_its_originals_name_is_mapped_once(deno):
    """As in Deno's jitdump, all is placed in the transpiled text, and V8 names a field's setter."""
    functions = [("checksum", 3, 10), ("Hasher", 2, 2)]
    path = write_cpuprofile(deno / "b.cpuprofile", "file:///tmp/rec/deno/work.ts", functions)
    document = json.loads(path.read_text())
    document["nodes"][0]["positionTicks"] = [{"line": 6, "ticks": 1}]
    path.write_text(json.dumps(document))
    assert main(["convert", str(path), "--pack", "-o", str(deno / "packed.json")]) == 0
    for each in (path, deno / "packed.json"):
        assert weights(source_of(open_file(each), "checksum")) == {15: 1}


def test_a_typescript_line_above_its_function_is_not_its_own(tmp_path):
    (script := tmp_path / "a.ts").write_text("const g = () => 1;\nfunction f() { g(); }\n")
    path = write_cpuprofile(tmp_path / "a.json", script.as_uri(), [("f", 1, 10)])
    document = json.loads(path.read_text())
    document["nodes"][0]["positionTicks"] = [{"line": 1, "ticks": 1}]
    path.write_text(json.dumps(document))
    assert weights(source_of(open_file(path), "f")) == {2: 1}
