"""Names as the runtimes write them, and what is made of them."""

import pytest

from profviewer.diff.match.names import split_ordinals
from profviewer.model.function_names import base_name
from profviewer.runtimes import java, python
from profviewer.runtimes.registry import parse_name
from profviewer.workspace.code.extent import declaration_row


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("int a.B$C.f(int[], a.D)", ("a.B$C.f(int[], a.D)", "a/B.java", None, "a")),
        ("void a.B$$Lambda/0x7f00.run()", ("a.B$$Lambda/0x7f00.run()", None, None, "a")),
        ("La/B;::f", ("a.B.f", None, None, "a")),
        ("class [x]S.T [app] N.C::F(int32)[PreJIT]", ("N.C::F(int32)", None, None, "app")),
        ("instance void [app] C::.ctor()", ("C::.ctor()", None, None, "app")),
        ("julia_count_odd_39", ("count_odd", None, None, None)),
        ("[JIT] -@@/opt/ruby@3/a.rb:7", ("-@", "/opt/ruby@3/a.rb", 7, None)),
        ("work:checksum/2-CodeInfoPrologue", ("work:checksum/2", None, None, "work")),
        ("work:'-main/1-fun-0-'/3", ("work:'-main/1-fun-0-'/3", None, None, "work")),
        ("TRACE-2$Counter::countOdd$12", ("Counter::countOdd", None, None, None)),
        ("JIT$/app/work.php", ("{main}", "/app/work.php", 1, None)),
        ("TRACE_12::lib/work.lua:3", ("work.lua:3", "lib/work.lua", 3, None)),
        ("wasm[0]::function[3]::sum", ("sum (WASM:3)", None, None, None)),
    ],
)
def test_a_name_of_generated_code(name, function):
    found = parse_name(name, generated=True).function
    assert (found.name, found.script, found.line, found.package) == function


@pytest.mark.parametrize(
    "name",
    ["Interpreter", "jfptr_f_2", "JIT$$new_array", "global::apply_fun_shared", "[JIT] gen_send"],
)
def test_a_stub_is_no_function_of_a_language(name):
    assert parse_name(name, generated=True) is None


@pytest.mark.parametrize("name", ["julia_set_2", "int a.f(int)", "Ion: idle"])
def test_a_name_that_native_code_may_have_needs_generated_code(name):
    assert parse_name(name, generated=True) and not parse_name(name)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("W.lambda$main$0(int)", "W.lambda$main$1(int)"),
        ("W+<>c::<Main>b__0_0(int32)", "W+<>c::<Main>b__1_0(int32)"),
        ("W+<Run>d__3::MoveNext()", "W+<Run>d__4::MoveNext()"),
        ("work:'-main/1-fun-0-'/3", "work:'-main/1-fun-1-'/3"),
        ("#main##0", "#main##2"),
    ],
)
def test_a_lambda_keeps_its_stem_when_an_edit_renumbers_it(before, after):
    (stem, place), (new_stem, new_place) = split_ordinals(before), split_ordinals(after)
    assert stem == new_stem and place < new_place


def test_a_ruby_method_of_six_letters_is_no_hash():
    assert base_name("Loom#render") != base_name("Loom#update")


PYTHON = """def step(): pass
class A:
    def step(self):
        def inner(): pass
class B:
    async def step(self): pass
if x:
    def twice(): pass
else:
    def twice(): pass""".splitlines()
JAVA = """public class A {
    A(int n) {
        f(n);
    }
    int f(int n) {
        return f(n, null);
    }
    int f(int n, Map<K, V> m) throws E {
    }
    void g(int n) {}
    void g(long n) {}
    static class B {
        void f(int n) {}
    }
    void h(final int n[]) {}
    void h(int[][] n) {}
    void h(@Nullable Map.Entry<K, List<V>> e) {}
    <T> void h(T... all) {}
}""".splitlines()


@pytest.mark.parametrize(
    ("module", "lines", "rows"),
    [
        (python, PYTHON, {"step": 0, "A.step.<locals>.inner": 3, "B.step": 5, "twice": None}),
        (java, JAVA, {"p.A.<init>(int)": 1, "A.f(int)": 4, "A.f(int, Map)": 7, "A$B.f(int)": 12}),
        (java, JAVA, {"A.g(int)": 9, "A.g(long)": 10, "A.g(char)": None, "A.lambda$f$0()": None}),
        (java, JAVA, {"A.h(int[])": 14, "A.h(int[][])": 15, "A.h(java.util.Map$Entry)": 16}),
        (java, JAVA, {"A.h(java.lang.Object[])": 17, "A.h(int)": None}),
    ],
)
def test_a_declaration_is_found_by_name_only_if_it_is_clear(module, lines, rows):
    assert {name: declaration_row(lines, module.RUNTIME.declaration(name)) for name in rows} == rows
