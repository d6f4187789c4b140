"""C++ names, against `c++filt`."""

import time

import pytest

from profviewer.symbols import demangle as module
from profviewer.symbols.demangle import bare_name, demangle
from profviewer.symbols.native import itanium, itanium_apart
from tests.symbols.helpers import run

SOURCE = """
#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>
template <class T, class... Rest> struct Manager { void run(Rest...) {} };
template <class... T> int pack(const T&...) { return 0; }
using Big = std::map<std::string, std::map<std::string, std::vector<std::string>>>;
int main() {
    Manager<int>().run();
    unsigned a = 1, b = 2;
    std::swap(a, b);
    std::vector<Big> many(2);
    std::sort(many.begin(), many.end(), [](auto& x, auto& y) { return x.size() < y.size(); });
    many[0]["a"]["b"].push_back("c");
    return pack() + pack(a, 'c', 2.0);
}
"""


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_every_name_of_a_program_is_that_of_cxxfilt_without_the_return_type(tmp_path, compiler):
    (tmp_path / "a.cpp").write_text(SOURCE)
    run(f"{compiler} -c a.cpp", tmp_path)
    symbols = [name for name in run("nm -j a.o", tmp_path).split() if name.startswith("_Z")]
    expected = run("c++filt -i", tmp_path, "\n".join(symbols)).splitlines()
    names = list(map(demangle, symbols))
    assert [
        name for name, whole in zip(names, expected, strict=True) if not whole.endswith(name)
    ] == []
    assert max(map(len, names)) > 4096
    assert {
        "Manager<int>::run()",
        "pack<>()",
        "pack<unsigned int, char, double>(unsigned int const&, char const&, double const&)",
        "std::swap<unsigned int>(unsigned int&, unsigned int&)",
    } <= set(names)


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_ZltIiEbT_S0_", "operator< <int>(int, int)"),
        ("_ZNK1A1fIiEEPiv", "A::f<int>() const"),
        ("_Z1fIiEPFivEv", "int (*f<int>())()"),
        ("_Z1fIiEvv.cold", "f<int>() [clone .cold]"),
        ("_Z1fi@@V1", "f(int)@@V1"),
        ("_Z1fi@plt", "f(int)@plt"),
        ("_D3foo3barFZv", "foo.bar()"),
        ("_DYNAMIC", "_DYNAMIC"),
    ],
)
def test_spelling(symbol, name):
    assert demangle(symbol) == name


def test_without_a_cpp_runtime_an_empty_pack_leaves_no_comma(monkeypatch):
    monkeypatch.setattr(itanium, "_demangler", lambda: None)
    assert module._cpp("_ZN1MIiJEE3runEv") == "M<int>::run()"


def test_a_name_that_expands_without_end_stays_mangled(monkeypatch):
    monkeypatch.setattr(itanium_apart, "_SECONDS", 0.2)
    monkeypatch.setattr(itanium_apart, "demangle", itanium_apart._Worker().demangle)
    # Each parameter is a pair of the one before.
    symbol = "_Z1f1PIiiE" + "".join(
        f"S_IS{n}_S{n}_E" for n in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"
    )
    start = time.process_time()
    assert demangle(symbol) == symbol
    assert time.process_time() - start < 1


@pytest.mark.parametrize(
    "name", ["a::f<u8>::h0123456789abcdef", "a::f(int) [folded with b::g(int)]"]
)
def test_bare_name_ignores_what_tells_functions_apart(name):
    assert bare_name(name) == "f"
