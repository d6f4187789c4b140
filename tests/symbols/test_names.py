"""The names that a session shows, for stacks whose recorded names are given."""

import time

import pytest

from profviewer.workspace.options import OpenOptions
from profviewer.workspace.session import Session
from tests.formats.importers.reading import column_of, functions, read, stack_weights


def opened(content, **options):
    session = Session(read(content), options=OpenOptions(**options))
    session.symbolicate()
    session.close()
    return session.profile


def leaves(*names, **options):
    """Return the name and self weight of each function, given one sample in each name."""
    profile = opened("".join(f"root;{name} 1\n" for name in names), **options)
    rows = functions(profile, profile.threads[0].samples)
    return sorted((name, own) for name, _, own, _ in rows if own)


@pytest.mark.parametrize(
    ("function", "spellings"),
    [
        ("a/B.c", ["a/B.c_[j]", "a/B.c_[i]", "a/B.c_[0]", "a/B.c_[1]", "a/B.c", "a/B.c:7_[j]"]),
        ("f", ["f+4", "f+0x1F", "f+0x1f/0x80", "f"]),
        ("f_[k]", ["f+0x4_[k]", "f_[k]"]),
        ("A::operator+(int)", ["A::operator+(int)+12", "_ZN1AplEi+0x4", "__ZN1AplEi"]),
        ("a.out`f(int)", ["a.out`_Z1fi+0x4", "a.out`f(int)+0x8"]),
        ("f", ["f (a.py:1)", "f (a.py:22)", "f (a.py)", "a.py:f:3"]),
        ("<module>", ["<module> (<string>:1)", "<string>:<module>:2"]),
        ("block in f", ["block in f - /my app/a.rb:3", "block in f - /my app/a.rb:4"]),
        ("f", ["JS:~f /a.js:1:2", "JS:*f /a.js:1:2+0x40", "JS:^f /a.js:1:2_[j]", "*f /a.js:1:2"]),
        ("f", ["JSC-FTL: f#D51dAW", "JSC-DFG: f#D51dAW", "JSC-Baseline: f#D51dAW"]),
        ("A::F()", ["void [a] A::F()[QuickJitted]", "void [a] A::F()[OptimizedTier1]"]),
        ("f", ["JS:f-1-liftoff", "JS:f-1-turbofan"]),
        ("f", ["f (WASM:7)"]),
        ("julia_f_2d", ["julia_f_2d_41", "julia_f_2d_1207"]),
        ("A$$Lambda$4.run", ["A$$Lambda$4/148072.run", "A$$Lambda$4.0x0000000800c0b000.run"]),
        ("A$$Lambda.run", ["A$$Lambda/0x00007f5e8c000a00.run"]),
        ("LambdaForm$MH.invoke", ["LambdaForm$MH/0x0000000800c01000.invoke"]),
        ("A$$EnhancerBySpringCGLIB.f", ["A$$EnhancerBySpringCGLIB$$1a2b3c4d.f"]),
        ("a::b", ["_ZN1a1b17h5d1c09be73a2f648E", "a::b::h5d1c09be73a2f648 (.llvm.12)"]),
        ("<a::B<T>>::c", ["_$LT$a..B$LT$T$GT$$GT$::c::h5d1c09be73a2f648"]),
        ("kiln::seal::<[u8; 32]>", ["_RINvCs1234_4kiln4sealAhj20_EB2_"]),
        ("f(int)", ["?f@@YAXH@Z"]),
    ],
)
def test_spellings_of_one_function_add_up(function, spellings):
    assert leaves(*spellings) == [(function, len(spellings))]


@pytest.mark.parametrize(
    "names",
    [
        ["libc.so.6+0x10", "libc.so.6+0x20", "app.exe+0x10", "[unknown]+0x1", "0x10+4", "a + 1"],
        ["GMT+1", "GMT+2", *"abcdefghijk"],
        ["f", "f_[k]"],
        ["f (WASM:1)", "f (WASM:2)"],
        ["A$$Lambda$4.run", "A$$Lambda$5.run", "$Proxy1.f", "$Proxy2.f"],
        ["A$$Lambda/0x00007f5e8c000a00.run", "A$$Lambda/0x00007f5e8c000c28.run"],
        ["a::b::h5d1c09be73a2f648", "a::b::h0000000000000001"],
        ["<lambda> (a.py:1)", "<lambda> (a.py:2)"],
        ["f (a.js:1)", "f (a.js:9)", "Loom#render", "host:80", "host:81", "_Run", "_Zone", "???"],
    ],
)
def test_functions_that_differ_stay_apart(names):
    assert leaves(*names) == sorted((name, 1) for name in names)


def test_namesakes_stay_apart_by_file_or_hash():
    assert leaves("f (a.py:1)", "f (b.py:1)") == [("f", 1), ("f", 1)]
    assert len(leaves("JSC-FTL: f#AAAAAA", "JSC-DFG: f#AAAAAA", "JSC-FTL: f#BBBBBB")) == 2


def test_a_c_function_is_not_taken_for_one_of_julia():
    profile = opened("  fractal`julia_set_2\n  fractal`julia_set_3\n  1\n")
    assert {profile.func_name(0), profile.func_name(1)} == {"julia_set_2", "julia_set_3"}


@pytest.mark.parametrize(
    ("form", "file"),
    [
        ("f (lib (old)/a.py:{})", "lib (old)/a.py"),
        (r"C:\app\a.py:f:{}", r"C:\app\a.py"),
        ("f - a - b.rb:{}", "a - b.rb"),
        ("f+4@/src/a.c:{}", "/src/a.c"),
    ],
)
def test_a_line_in_a_name_becomes_that_of_the_frame(form, file):
    profile = opened(f"root;{form.format(3)} 2\nroot;{form.format(14)} 5\n")
    weights = stack_weights(profile.threads[0].samples)
    assert {column_of(profile, s, "line")[-1]: w for s, w in weights.items()} == {3: 2, 14: 5}
    (func,) = {column_of(profile, stack, "func")[-1] for stack in weights}
    assert (profile.func_name(func), profile.func_file(func)) == ("f", file)


def test_without_symbolication_names_stay_as_recorded():
    names = ["_Z1fi", "f (a.py:1)", "f+0x4", "g_[0]"]
    assert leaves(*names, symbolicate=False) == [(name, 1) for name in names]


@pytest.mark.parametrize(
    "piece",
    ["a (", " - ", "a.py:", "+1", "+1@", "+1@a:", "$$Lambda$1", "::h", "17h", "(La", "[", ".so.1"],
)
def test_a_long_name_takes_little_time(piece):
    start = time.process_time()
    for head, tail in (("f", "1"), ("_ZN", ":1)"), ("*", "+0x1"), ("JSC-FTL: ", "]")):
        leaves(head + piece * 30_000 + tail, "a<[u8; 1]>")
    assert time.process_time() - start < 3
