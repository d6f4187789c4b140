import pytest

from profviewer.symbols.base import Datum
from profviewer.symbols.disassembly.decode import decode
from profviewer.symbols.disassembly.references import name_data
from profviewer.symbols.symbolizer import Symbolizer
from tests.symbols.disassembly.helpers import assembled
from tests.symbols.helpers import bare_profile, run, symbolizer_for
from tests.symbols.programs import elf_lib

SOURCE = r"""
struct { long first[5]; long count; } state;
typedef int four __attribute__((vector_size(16)));
__attribute__((noinline)) void use(const void *p) { __asm__ volatile("" :: "r"(p) : "memory"); }
double work(int n, double x, four *v) {
    state.count += n;
    *v += (four){1, 2, 3, 40};
    use("it's \"%d\"\n");
    use(work);
    switch (n) {
    case 0: x += 1; break;
    case 1: use(v); break;
    case 2: x *= x; break;
    case 3: x = x * x * x; break;
    case 4: use(0); break;
    case 5: state.count = 0; break;
    }
    return x * 0.125;
}
"""


@pytest.mark.parametrize("placement", ["-fPIE -pie", "-fno-pic -no-pie"])
def test_data_is_named_and_the_names_are_packed(tmp_path, placement):
    (tmp_path / "a.c").write_text(SOURCE)
    run(f"gcc -O2 {placement} -nostdlib -Wl,-e,work,--build-id a.c -o a.out", tmp_path)
    rows = (line.split() for line in run("nm -S a.out", tmp_path).splitlines())
    address, size = next((int(r[0], 16), int(r[1], 16)) for r in rows if r[-1] == "work")
    base = 0x400000 * ("no-pie" in placement)
    lib, start, reading = elf_lib(tmp_path / "a.out"), address - base, symbolizer_for()

    def names(symbolizer, syntax):
        code = symbolizer.code(lib, start, size)
        assert code.base == base
        listing = decode(code, start, syntax)
        found = name_data(listing, code.arch, lambda at: symbolizer.data(lib, at), base)
        return {name.text for name in found.values()}

    wanted = {
        "state+0x28",
        "{1, 2, 3, 0x28}",
        '"it\'s \\"%d\\"\\n"',
        "work",
        "jump table",
        "1.0",
        "0.125",
    }
    assert names(reading, "intel") == names(reading, "att") == wanted
    packed = reading.pack(reading.symbolicate(bare_profile(lib, [start]))).packed
    (tmp_path / "a.out").unlink()
    assert names(Symbolizer(packed=packed), "intel") == wanted


def test_a_string_without_an_end_is_cut_to_the_length_that_is_loaded(tmp_path):
    listing = assembled(tmp_path, "lea rdi, [rip + 0x900]; mov esi, 12; call rax")
    datum = Datum(".rodata", 0, False, b"out of rangeindex is too big" * 2)
    assert name_data(listing, "x86_64", lambda _: [datum])[0].text == '"out of range"…'
