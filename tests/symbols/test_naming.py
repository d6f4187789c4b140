"""Functions that share a name, and names that share a function."""

import pytest

from profviewer.model.builder import ProfileBuilder
from profviewer.model.profile import Thread
from profviewer.model.tables import Samples
from profviewer.workspace.session import Session
from tests.symbols.helpers import bare_profile, run, sample_names
from tests.symbols.programs import elf_lib, write_sources

BODY = "(long n) { long s = 0; for (long i = 0; i < n; i++) s += s * i ^ 5; return s; }\n"
TWINS = {
    "one.c": f"long twin_a{BODY}long lone(long n) {{ return n * 77; }}\n"
    'long other_name(long) __attribute__((alias("LONE")));\n',
    "two.c": f"long twin_b{BODY}int main(void) {{ return 0; }}\n",
}
CLASSES = """
struct A { long v; A(long); virtual ~A(); };
struct B : A { ~B(); };
A::A(long n) : v(n * 3) {}
A::~A() { *(volatile long*)&v = 9; }
B::~B() {}
"""
# Two instances as rustc describes them: legacy symbols, and type arguments only in the DWARF.
INSTANCES = """
struct u8 {};
struct u32 {};
template <class T> long total(long);
template <> long total<u8>(long) __asm__("_ZN3app5total17h0000000000000003E");
template <> long total<u32>(long) __asm__("_ZN3app5total17h0000000000000005E");
template <class T> long single(long);
template <> long single<u8>(long) __asm__("_ZN3app6single17h0000000000000007E");
template <> long total<u8>(long n) { return n * 3; }
template <> long total<u32>(long n) { return n * 5; }
template <> long single<u8>(long n) { return n * 7; }
int main() {}
"""


def addresses(binary, part):
    rows = map(str.split, run(["nm", "--defined-only", binary], binary.parent).splitlines())
    return sorted({int(at, 16) for at, kind, name in rows if part in name and kind in "tTW"})


def shown(profile):
    session = Session(profile)
    session.symbolicate()
    session.close()
    return [names[0] for names in sample_names(session.profile)]


def names_of(binary, part):
    return shown(bare_profile(elf_lib(binary), *([at] for at in addresses(binary, part))))


def folded_program(folder, compiler, linker, flags="-g"):
    is_cpp = "++" in compiler
    sources = {
        n: text.replace("LONE", "_Z4lonel" if is_cpp else "lone") for n, text in TWINS.items()
    }
    sources["one.c"] += CLASSES * is_cpp
    write_sources(folder, sources)
    link = f"-ffunction-sections -fuse-ld={linker} -Wl,--icf=all,--build-id=sha1"
    run(f"{compiler} -O1 {flags} {link} one.c two.c -o app", folder)
    return folder / "app"


@pytest.mark.parametrize("linker", ["lld", "gold"])
@pytest.mark.parametrize(("compiler", "flags"), [("gcc", "-g"), ("clang", "-g"), ("g++", "")])
def test_folded_functions_say_so(tmp_path, compiler, flags, linker):
    (name,) = names_of(folded_program(tmp_path, compiler, linker, flags), "twin")
    assert name.replace("(long)", "") in (
        "twin_a [folded with twin_b]",
        "twin_b [folded with twin_a]",
    )


def test_an_alias_is_no_folded_function(tmp_path):
    assert names_of(folded_program(tmp_path, "gcc", "lld"), "other") in (["lone"], ["other_name"])


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_variants_of_a_constructor_are_one_function(tmp_path, compiler):
    binary = folded_program(tmp_path, compiler, "lld")
    assert names_of(binary, "_ZN1AC") == ["A::A(long)"]


def instances(folder, flags):
    write_sources(folder, {"a.cpp": INSTANCES})
    run(f"clang++ -O1 {flags} -Wl,--build-id=sha1 a.cpp -o app", folder)
    return folder / "app"


def test_instances_without_debug_information_keep_their_hashes(tmp_path):
    binary, expected = instances(tmp_path, ""), [f"app::total::h{n:016x}" for n in (3, 5)]
    assert names_of(binary, "total") == expected

    # perf prints both under one name.
    builder = ProfileBuilder()
    func, lib = builder.func("app::total"), builder.lib(elf_lib(binary))
    frames = [builder.frame(func, lib=lib, address=at) for at in addresses(binary, "total")]
    samples = Samples(time=[0, 1], stack=[builder.stack_of([frame]) for frame in frames])
    assert shown(builder.build(threads=(Thread(name="main", samples=samples),))) == expected


@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gdwarf-5", "-g -gsplit-dwarf"])
def test_instances_have_their_type_arguments(tmp_path, either_reader, flags):
    binary = instances(tmp_path, flags)
    assert names_of(binary, "total") == ["app::total<u8>", "app::total<u32>"]
    assert names_of(binary, "single") == ["app::single"]
