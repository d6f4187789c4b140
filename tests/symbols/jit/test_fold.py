import numpy as np
import pytest

from profviewer.formats.read import read_profile
from profviewer.formats.write import write_profile
from profviewer.model.builder import ProfileBuilder
from profviewer.model.profile import Lib, Thread
from profviewer.model.tables import Samples
from profviewer.model.validate import validate
from profviewer.runtimes.registry import parse_name
from profviewer.symbols.base import Lookup, SourceFrame, Symbol
from profviewer.symbols.jit.apply import apply_jit
from profviewer.symbols.jit.fold import fold_tiers
from tests import support
from tests.support import profile_from_stacks


@pytest.mark.parametrize(
    ("name", "function", "tier"),
    [
        ("JS:*'fib /a/hot.js:12:13", ("fib", "/a/hot.js", 12, 13), "Turbofan, specialised"),
        (
            "JS:o+f file:///a b/c.mjs:1:2",
            ("f", "file:///a b/c.mjs", 1, 2),
            "Maglev, entered in a loop",
        ),
        ("JS:~ node:fs:1:1", ("(anonymous)", "node:fs", 1, 1), "Interpreter"),
        ("JS:^get size /my dir/x.js:3:4", ("get size", "/my dir/x.js", 3, 4), "Baseline"),
        ("JS:^open C:\\my app\\x.js:3:4", ("open", "C:\\my app\\x.js", 3, 4), "Baseline"),
        ("LazyCompile:*main app.js:7", ("main", "app.js", 7, None), "Turbofan"),
        ("JS:add-12-liftoff", ("add (WASM:12)", None, None, None), "Liftoff"),
        ("Ion: draw (https://x.org/a.js:5:9)", ("draw", "https://x.org/a.js", 5, 9), "Ion"),
        (
            "Baseline: https://x.org/a.js:5:9",
            ("(anonymous)", "https://x.org/a.js", 5, 9),
            "Baseline",
        ),
        ("DFG JIT code for DFG: f[Call (StrictMode)] /i.js:1:2", ("f", "/i.js", 1, 2), "DFG"),
        ("py::Grid.step:/app/grid.py", ("Grid.step", "/app/grid.py", None, None), "Python"),
        (
            "int [App] P::Run()[OptimizedTier1]",
            ("P::Run()", None, None, None),
            "OptimizedTier1",
        ),
    ],
)
def test_names_of_each_runtime(name, function, tier):
    parsed = parse_name(name)
    assert (parsed.tier, parsed.function[:4]) == (tier, function)


@pytest.mark.parametrize(
    "name",
    [
        "JS::Call(JSContext*)",
        "py::object::attr(char const*)",
        "py::init",
        "Builtin:CEntry",
        "Script:load",
    ],
)
def test_other_names_are_left_alone(name):
    assert parse_name(name) is None


def recording(*stacks, lib=Lib("jit-7.dump", debug_id="4454494A0")):  # noqa: B008
    """`name#address` is JIT code, `name#address#line` has a line, and a plain name is a label."""
    builder = ProfileBuilder()
    row, resource = builder.lib(lib), builder.resource(lib.name)

    def frame(text):
        name, *numbers = text.split("#")
        if not numbers:
            return builder.frame(builder.func(name, is_js=True))
        address, line = map(int, [*numbers, -1][:2])
        symbol = builder.native_symbol(row, address // 100 * 100, name)
        func = builder.func(name, resource=resource)
        return builder.frame(func, lib=row, address=address, native_symbol=symbol, line=line)

    rows = [builder.stack_of(map(frame, stack.split(";"))) for stack in stacks]
    samples = Samples(time=range(len(rows)), stack=rows)
    return validate(builder.build(threads=(Thread(name="main", samples=samples),)))


def stacks_of(profile):
    """Return each sample's frames, root first."""
    found = []
    for stack in (s for thread in profile.threads for s in thread.samples.stack.tolist()):
        found.append([])
        while stack >= 0:
            found[-1].insert(0, profile.stacks.frame[stack])
            stack = profile.stacks.parent[stack]
    return found


def names(profile):
    return [[profile.func_name(profile.frames.func[f]) for f in s] for s in stacks_of(profile)]


def test_tiers_become_one_function_and_recursion_keeps_its_depth():
    f, g = "f /a.js:1:11", "g /a.js:5:11"
    profile = recording(
        f"{f};JS:~{f}#5;'{f};JS:*'{f}#105;'{f};JS:*'{f}#110", f"{g};JS:^{g}#200;{f};JS:+{f}#300"
    )
    folded = validate(fold_tiers(profile))
    assert names(folded) == [["f", "f", "f"], ["g", "f"]]
    assert [folded.func_resource(func) for func in (0, 1)] == ["file:///a.js"] * 2
    assert len(folded.funcs) == 2 and folded.funcs.is_js.all()
    assert folded.frames.address.tolist() == [5, 105, 110, 200, 300]
    assert len(set(folded.frames.native_symbol.tolist())) == 4
    assert fold_tiers(folded) is folded


def test_namesakes_stay_apart_and_a_label_above_a_stub_stays():
    first, second = "f (a.js:1:2)", "f (a.js:9:2)"
    folded = fold_tiers(
        recording(f"{first};Ion: {first}#0;{second};Ion: {second}#100", f"{first};IonIC: x#200")
    )
    assert names(folded) == [["f", "f"], ["f", "IonIC: x"]]
    (outer, inner), (label, _) = (folded.frames.func[stack] for stack in stacks_of(folded))
    assert label == outer != inner


def test_folded_stacks_without_addresses_fold_too():
    profile = profile_from_stacks(
        "main;JS:*f /a.js:1:2 3", "main;JS:~f /a.js:1:2 1", "Interpreter: idle 1"
    )
    assert names(fold_tiers(profile)) == [["main", "f"], ["main", "f"], ["Interpreter: idle"]]


def test_the_demo_keeps_one_frame_for_each_piece_of_code():
    recorded = read_profile(support.recording("jit/run1/run1.json.gz"))
    folded = validate(fold_tiers(recorded))
    is_label = recorded.funcs.is_js[recorded.frames.func]
    addresses = [recorded.frames.address[s][~is_label[s]].tolist() for s in stacks_of(recorded)]
    assert [folded.frames.address[stack].tolist() for stack in stacks_of(folded)] == addresses
    assert sum(folded.func_name(func).endswith("fib") for func in range(len(folded.funcs))) == 1


def test_lines_stored_by_another_tool_go_and_ours_survive_a_save(tmp_path):
    name = "JS:*f /a.js:1:11"
    folded = fold_tiers(recording(f"{name}#4#99"))
    assert folded.frames.line.tolist() == [-1]
    lookup = Lookup(Symbol(0, 64, name), (SourceFrame("f", "file:///a.js", 3),))
    write_profile(apply_jit(folded, 0, [4], [lookup]), tmp_path / "saved.json")
    assert fold_tiers(read_profile(tmp_path / "saved.json")).frames.line.tolist() == [3]


def test_bare_addresses_are_named_and_a_foreign_line_counts_in_its_own_file():
    symbol = Symbol(0, 64, "JS:*f /a.js:1:11")
    inlined = (SourceFrame("g", "file:///b.js", 7), SourceFrame("f", "file:///a.js"))
    lookups = [Lookup(symbol, (SourceFrame("f", "file:///a.js", 3),)), Lookup(symbol, inlined)]
    profile = validate(apply_jit(recording("0x4#4", "0x8#8"), 0, [4, 8], lookups))
    assert names(profile) == [["f"], ["f"]]
    assert profile.frames.line.tolist() == [3, -1]
    assert np.array_equal(profile.frames.original, [-1, 0])
    assert profile.source_path(profile.locations.source[0]) == "file:///b.js"
    assert profile.locations.line.tolist() == [7]
