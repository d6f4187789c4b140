import shutil
import struct
from collections import Counter

import pytest

from profviewer.analysis.query import Transform
from profviewer.model.builder import ProfileBuilder
from profviewer.model.profile import Thread
from profviewer.model.tables import Samples
from profviewer.model.validate import validate
from profviewer.symbols.base import SourceFrame
from profviewer.workspace.code.extent import function_rows
from profviewer.workspace.code.source import source_listing
from profviewer.workspace.code.wording import chain_text
from profviewer.workspace.session import Session
from tests.bench.shapes import in_lib, write_jitdump
from tests.support import profile_from_stacks, recording
from tests.workspace.code.sessions import JIT, NATIVE, assembly_of, open_file, source_of


def samples_as_frames(profile):
    """Yield each sample's frames, leaf first."""
    for thread in profile.threads:
        for stack in thread.samples.stack.tolist():
            frames = []
            while stack >= 0:
                frames.append(profile.stacks.frame.item(stack))
                stack = profile.stacks.parent.item(stack)
            yield frames


def naive_weights(profile, labels_of):
    selfs, totals = Counter(), Counter()
    for frames in samples_as_frames(profile):
        selfs.update(labels_of(frames[0]) if frames else ())
        totals.update({label for frame in frames for label in labels_of(frame)})
    return selfs, totals


def nonzero(labels, weights):
    return {label: weight for label, weight in zip(labels, weights.tolist(), strict=True) if weight}


def test_of_thousands_of_nested_loops_the_outer_ones_weigh_all_within_them(tmp_path):
    # So many six-byte additions, and then a jump back to each, the last one first.
    count = 5000
    jumps = (b"\x0f\x85" + struct.pack("<i", -12 * (at + 1)) for at in range(count))
    code = b"\x81\xc1\x01\x02\x03\x04" * count + b"".join(jumps) + b"\xc3"
    lib = write_jitdump(tmp_path, 1, [("nest", code)])
    (listing,) = assembly_of(open_file(in_lib(tmp_path, lib, range(0, 12 * count, 6))), "nest")
    by_header = {listing.code.loops[n].header: total for n, total in listing.loop_totals.items()}
    assert by_header == {depth: 2 * (count - depth) for depth in range(12)}


@pytest.mark.parametrize(
    ("path", "name"),
    [(NATIVE, "merge_sort"), (NATIVE, "worker_main"), (NATIVE, "Grid::neighbours"), (JIT, "fib")],
)
def test_instructions_and_loops_count_a_sample_once(path, name):
    session = open_file(path)
    frames = session.profile.frames
    for listing in assembly_of(session, name):
        code = listing.code

        def rows(frame, listing=listing, code=code):
            inside = frames.native_symbol[frame] == listing.compilation.symbol
            holders = enumerate(code.instructions if inside else ())
            return [row for row, i in holders if 0 <= frames.address[frame] - i.address < i.size]

        def loops(frame, code=code):
            for row in rows(frame):
                loop = code.loop_of[row]
                while loop >= 0:
                    yield loop
                    loop = code.loops[loop].parent

        found = (nonzero(range(len(listing)), weights) for weights in (listing.self, listing.total))
        assert tuple(found) == naive_weights(session.profile, rows)
        assert listing.loop_totals == naive_weights(session.profile, loops)[1]
        assert (
            listing.symbol_total
            == naive_weights(session.profile, lambda f: [0] * len(rows(f)))[1][0]
            > 0
        )


def test_lines_are_weighed_over_the_whole_file_and_the_function_is_marked():
    session = open_file(NATIVE)
    profile, listing = session.profile, source_of(session, "merge_sort")

    def lines(frame):
        in_file = profile.func_file(profile.frames.func[frame]) == listing.file
        return [profile.frames.line[frame]] if in_file and profile.frames.line[frame] > 0 else []

    found = (
        nonzero(listing.numbers.tolist(), weights) for weights in (listing.self, listing.total)
    )
    assert tuple(found) == naive_weights(profile, lines)
    own = [text for text, is_own in zip(listing.lines, listing.own, strict=True) if is_own]
    assert "merge_sort(" in own[0] and [line for line in own if line == "}"] == [own[-1]]
    assert listing.warning is None


def test_the_query_reaches_both_listings():
    session = open_file(NATIVE)
    dropped = Transform(
        "drop-function", (session.engine.funcs.key(session.engine.funcs.named("merge_runs")[0]),)
    )
    whole, part = (assembly_of(session, "merge_sort", transforms=t)[0] for t in ((), (dropped,)))
    assert part.symbol_total == part.self.sum() == whole.self.sum() < whole.symbol_total
    assert not source_of(session, "merge_sort", search="no such function").total.any()


def test_an_inlined_function_lists_its_hosts_and_marks_its_own_instructions():
    session = open_file(NATIVE)
    names = (name for name in session.engine.funcs.names if "Vec3<float>::" in name)
    listings = max((assembly_of(session, name) for name in names), key=len)
    assert len(listings) > 1 and all(x.compilation.label.startswith("inlined in") for x in listings)
    assert listings[0].compilation.self >= listings[1].compilation.self
    for listing in listings:
        assert listing.own.any() and not listing.own.all()
        assert listing.self[listing.own].sum() == listing.compilation.self


def test_call_targets_are_named_through_stubs_and_in_jit_code():
    callees = assembly_of(open_file(NATIVE), "worker_main")[0].code.callees.values()
    assert {"merge_sort"} <= {callee.func.name for callee in callees if callee.func}
    assert any(c.name.endswith("@plt") for c in callees)
    callees = assembly_of(open_file(JIT), "fib")[0].code.callees.values()
    assert any(callee.name.startswith("Builtin:CEntry") for callee in callees)
    assert any(callee.sampled and callee.name.startswith("fib") for callee in callees)


def test_js_lines_have_their_weights_and_what_has_none_is_told():
    listing = source_of(open_file(JIT), "mandelbrot")
    weights = nonzero(listing.numbers[listing.own].tolist(), listing.self[listing.own])
    assert sum(weights.values()) == 290 and weights[27] == 13
    assert listing.lines[listing.hottest_row()].strip().startswith("while (i < 200")
    assert "13 samples (Maglev)" in listing.note and "line 27" in listing.note


def test_without_the_jitdump_the_source_opens_at_the_declaration_and_counts_stay(tmp_path):
    for name in ("run1/run1.json.gz", "hot.js"):
        shutil.copy(recording("jit", name), tmp_path)
    session = open_file(tmp_path / "run1.json.gz")
    source, assembly = source_of(session, "mandelbrot"), assembly_of(session, "mandelbrot")[0]
    assert source.numbers[source.hottest_row()] == 27 and "No line is known" in source.note
    assert assembly.self.sum() == 249 and assembly.code.problem.can_locate
    assert (
        "jit-19889.dump" in assembly.code.problem.title
        and "--perf-prof" in assembly.code.problem.detail
    )


def script_session(path, content=None, line=2):
    builder = ProfileBuilder()
    frame = builder.frame(
        builder.func("f", source=builder.source(str(path), content=content)), line=line
    )
    samples = Samples(time=[0], stack=[builder.stack_of([frame])])
    return Session(validate(builder.build(threads=(Thread(name="main", samples=samples),))))


def test_embedded_text_comes_first_and_a_file_too_short_has_changed(tmp_path):
    (path := tmp_path / "a.py").write_text("on\ndisk\n")
    assert source_of(script_session(path, "in\nprofile"), "f").lines == ["in", "profile"]
    listing = source_of(script_session(path, line=40), "f")
    assert "has changed" in listing.warning
    assert (listing.numbers.tolist(), listing.self.tolist()) == ([1, 2, 40], [0, 0, 1])


def test_samples_on_a_line_without_code_cast_doubt_whatever_the_dates(tmp_path):
    (path := tmp_path / "a.c").write_text("int f() {\n  // Added.\n  return 1;\n}\n")
    assert "line 2 has samples but no code" in source_of(script_session(path), "f").warning
    assert source_of(script_session(path, line=3), "f").warning is None


def test_missing_source_keeps_the_counts_per_line(tmp_path):
    listing = source_of(script_session(tmp_path / "a.py"), "f")
    assert (listing.numbers.tolist(), listing.lines, listing.total.tolist()) == ([2], [None], [1])
    assert str(tmp_path / "a.py") in listing.problem.searched


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "ns::f<int>(int, int) const",
            "int g();\n>int f(a,\n>  b)\n>{\n*  a++;\n>out:\n>  f(1);\n>}\nint h;",
        ),
        (
            "f",
            "class A:\n>  def f(self):\n*    pass\n>\n>    return 1\n\n  def g(self): ...",
        ),
        ("m::f", "impl A {\n*    fn f() -> u8 { 1 }\n    fn g() {}\n}"),
    ],
)
def test_a_function_extends_from_its_header_to_its_end(name, text):
    marked = text.split("\n")
    hit = [row for row, line in enumerate(marked) if line.startswith("*")]
    (rows,) = function_rows([line.lstrip(">*") for line in marked], name, None, hit)
    assert list(rows) == [row for row, line in enumerate(marked) if line.startswith((">", "*"))]


def test_inline_chains_in_short():
    names = ("ns::mix<int>(int) const", "Vec::operator[](long)", "a::bucket", "host")
    chain = tuple(SourceFrame(name, "a.c", 6 + place) for place, name in enumerate(names))
    assert chain_text(chain) == "bucket›operator[]›mix:6"
    assert (chain_text(chain, 14), chain_text(chain, 8)) == ("bucket›…›mix:6", "…›mix:6")
    assert chain_text(chain[3:]) == ":9"


def test_a_collapsed_resource_says_why_it_has_no_source():
    session = Session(profile_from_stacks("main;parse@libp 1"))
    view = session.view(
        session.engine.default_query().transformed(Transform("collapse-resource", text="libp"))
    )
    listing = source_listing(session, view, view.functions.by_self().label[:1].tolist())
    assert "collapsed resource" in listing.problem.detail
