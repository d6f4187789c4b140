"""ELF files of every layout, against llvm-symbolizer, nm and objdump."""

import dataclasses
import hashlib
import re
import shutil
import struct

import pytest

from profviewer.model.profile import Lib
from profviewer.symbols.binary.base import PinnedFile
from profviewer.symbols.binary.elf import ElfFile
from profviewer.symbols.binary.elf_sections import COMPRESSED, Elf
from profviewer.symbols.disassembly.decode import decode
from profviewer.symbols.disassembly.instruction import Flow
from profviewer.symbols.find.vdso import own_vdso
from profviewer.symbols.identity import elf_debug_id
from profviewer.symbols.symbolizer import Symbolizer
from tests.formats.importers.perf_data.writing import zstd
from tests.symbols.helpers import bare_profile, chains, llvm_chains, run, symbolizer_for, symbols
from tests.symbols.programs import SOURCES, build, elf_lib, every_address, functions, write_sources


class Built:
    """A binary, and the right answers from before it is taken apart."""

    def __init__(self, folder, flags="", compiler="gcc", base=0):
        self.path = build(folder, flags, compiler)
        self.lib = elf_lib(self.path)
        self.functions = functions(self.path, base)
        self.addresses = every_address(self.functions)
        self.chains = llvm_chains(self.path, self.addresses, base)
        assert max(map(len, self.chains)) == 3

    def check(self, *folders):
        symbolizer = symbolizer_for(*folders)
        assert chains(symbolizer, self.lib, self.addresses) == self.chains
        assert symbols(symbolizer, self.lib, [row[1] for row in self.functions]) == self.functions
        status = symbolizer.status(self.lib)
        assert (status.why, status.has_code, status.has_lines) == (None, True, True)
        return status


def test_breakpad_id_of_the_documented_example():
    build_id = bytes.fromhex("931f98ab168c3fec481673c459dca5396f1ade8b")
    assert elf_debug_id(build_id) == "AB981F938C16EC3F481673C459DCA5390"


@pytest.mark.parametrize(
    ("compiler", "flags", "base"),
    [
        ("gcc", "-gdwarf-4 -no-pie", 0x400000),
        ("gcc", "-gz=zlib -gdwarf64", 0),
        ("gcc", "-gz=zlib-gnu -gdwarf-3", 0),
        ("clang", "-fuse-ld=lld -ffunction-sections -Wl,--gc-sections", 0),
        ("clang", "--target=i386-linux-gnu -fuse-ld=lld -nostdlib -shared -fPIC", 0),
        ("clang", "--target=aarch64_be-linux-gnu -fuse-ld=lld -nostdlib -shared -fPIC", 0),
    ],
)
def test_layouts(tmp_path, either_reader, compiler, flags, base):
    built = Built(tmp_path, flags, compiler, base)
    if "_be" in flags:
        built.lib = Lib("app", str(built.path), code_id=built.lib.code_id)
    built.check()


def test_zstd_sections(tmp_path, either_reader):
    built = Built(tmp_path)
    if "zstd" not in run("objcopy --help", tmp_path):
        pytest.skip("needs an objcopy that knows zstd")
    run("objcopy --compress-debug-sections=zstd app", tmp_path)
    built.check()


def test_a_zstd_section_of_several_frames(tmp_path, either_reader):
    """lld starts a new frame after each MiB."""
    built = Built(tmp_path)
    elf = Elf.from_bytes(built.path.read_bytes())
    text = elf.data(".debug_str")
    frames = b"".join(zstd.compress(text[at : at + 50]) for at in range(0, len(text), 50))
    (tmp_path / "packed").write_bytes(struct.pack("<I4xQQ", 2, len(text), 1) + frames)
    run("objcopy --update-section .debug_str=packed app", tmp_path)
    image = bytearray(built.path.read_bytes())
    index = [section.name for section in Elf.from_bytes(bytes(image)).sections].index(".debug_str")
    (headers,) = struct.unpack_from("<Q", image, 40)
    struct.pack_into("<Q", image, headers + 64 * index + 8, COMPRESSED)
    built.path.write_bytes(image)
    built.check()


def test_code_is_read_through_the_segments(tmp_path):
    built = Built(tmp_path, "-fuse-ld=lld", "clang")
    name, address, size = built.functions[0]
    listing = run(f"llvm-objdump --disassemble-symbols={name} app", tmp_path)
    want = bytes.fromhex("".join(re.findall(r"(?m)^ +\w+: ((?:\w\w )+)", listing)))[:size]
    assert symbolizer_for().code(built.lib, address, size).data == want


def test_debug_file_in_a_build_id_folder(tmp_path):
    built = Built(tmp_path / "bin")
    debug = tmp_path / ".build-id" / built.lib.code_id[:2] / f"{built.lib.code_id[2:]}.debug"
    debug.parent.mkdir(parents=True)
    run(["objcopy", "--only-keep-debug", built.path, debug], tmp_path)
    run(["strip", built.path], tmp_path)
    status = built.check(tmp_path)
    assert (status.found, status.debug_file) == (str(built.path), str(debug))

    built.path.unlink()
    alone = symbolizer_for(tmp_path)
    assert chains(alone, built.lib, built.addresses) == built.chains
    assert alone.code(built.lib, *built.functions[0][1:]) is None
    assert "no assembly" in alone.status(built.lib).why


@pytest.mark.parametrize("has_build_id", [True, False])
def test_debuglink(tmp_path, has_build_id):
    built = Built(tmp_path)
    if not has_build_id:
        run("objcopy -R .note.gnu.build-id app", tmp_path)
        run("objcopy -O binary -j .text app text", tmp_path)
        text, folded = (tmp_path / "text").read_bytes()[:4096], bytearray(16)
        for index, byte in enumerate(text):
            folded[index % 16] ^= byte
        built.lib = Lib("app", str(built.path), debug_id=elf_debug_id(bytes(folded)))
    (tmp_path / ".debug").mkdir()
    run("objcopy --only-keep-debug app .debug/linked.x", tmp_path)
    run("objcopy --strip-all --add-gnu-debuglink=.debug/linked.x app", tmp_path)
    built.check()

    other = build(tmp_path / "other", "-O2")
    run(["objcopy", "--only-keep-debug", other, ".debug/linked.x"], tmp_path)
    assert not symbolizer_for().status(built.lib).has_lines


@pytest.mark.parametrize("flags", ["", "-5"])
def test_dwz(tmp_path, flags):
    built = Built(tmp_path)
    shutil.copy(built.path, tmp_path / "twin")
    run(f"dwz {flags} -m common.debug app twin", tmp_path)
    built.check()

    (tmp_path / "common.debug").unlink()
    symbolizer = symbolizer_for()
    assert not any(chains(symbolizer, built.lib, built.addresses))
    assert "common.debug is missing" in symbolizer.status(built.lib).why


@pytest.mark.parametrize(
    ("compiler", "version", "packer"),
    [("gcc", 4, "dwp"), ("gcc", 5, None), ("clang", 4, "llvm-dwp"), ("clang", 5, "llvm-dwp")],
)
def test_split_dwarf(tmp_path, compiler, version, packer):
    built = Built(tmp_path / "whole", f"-gdwarf-{version}", compiler)
    write_sources(tmp_path)
    run(f"{compiler} -O1 -g -gdwarf-{version} -gsplit-dwarf -c one.c two.c", tmp_path)
    run(f"{compiler} -Wl,--build-id=sha1 one.o two.o -o app", tmp_path)
    built.lib = elf_lib(tmp_path / "app")
    built.check()
    if packer:
        run(f"{packer} one.dwo two.dwo -o app.dwp", tmp_path)
    (tmp_path / "one.dwo").replace(tmp_path / "two.dwo")
    if packer:
        built.check()
    else:
        symbolizer = symbolizer_for()
        assert not any(chains(symbolizer, built.lib, built.addresses))
        assert ".dwo and 1 more is missing" in symbolizer.status(built.lib).why


@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gdwarf-5", "-gdwarf-5 -gz"])
def test_split_dwarf_with_type_units(tmp_path, flags):
    built = Built(tmp_path / "whole")
    types = "struct a { int x; } first; struct b { struct a *y; } second;\n"
    write_sources(tmp_path, SOURCES | {"one.c": SOURCES["one.c"] + types})
    run(f"gcc -O1 -g {flags} -gsplit-dwarf -fdebug-types-section -c one.c two.c", tmp_path)
    run("gcc -Wl,--build-id=sha1 one.o two.o -o app", tmp_path)
    built.lib = elf_lib(tmp_path / "app")
    built.check()


def test_mini_debug_info(tmp_path):
    built = Built(tmp_path)
    run("objcopy --only-keep-debug app mini", tmp_path)
    run("strip --strip-debug mini", tmp_path)
    run("xz mini", tmp_path)
    run("objcopy --strip-all --add-section .gnu_debugdata=mini.xz app", tmp_path)
    starts = [row[1] for row in built.functions]
    assert symbols(symbolizer_for(), built.lib, starts) == built.functions


def test_stripped_functions_are_bounded_by_unwind_data(tmp_path):
    built = Built(tmp_path, "-falign-functions=64")
    run("strip app", tmp_path)
    symbolizer = symbolizer_for()
    for _, start, size in built.functions:
        function = f"fun_{start:x}", start, size
        assert symbols(symbolizer, built.lib, [start, start + size - 1]) == [function] * 2
    gaps = [start + size for _, start, size in built.functions[:-1] if size % 64]
    assert gaps
    assert symbols(symbolizer, built.lib, gaps) == [None] * len(gaps)
    assert "-g" in symbolizer.status(built.lib).why


CALLER = {
    "calls.c": "int first(int), second(int);\nint f(int x) { return first(second(x)) + 1; }\n"
}


@pytest.mark.parametrize(
    "command",
    [
        "gcc",
        "gcc -fcf-protection -Wl,-z,ibtplt",
        "clang -fuse-ld=lld --target=i386-linux-gnu",
        "clang -fuse-ld=lld --target=aarch64-linux-gnu",
        "clang -fuse-ld=lld --target=armv7-linux-gnueabihf -marm",
    ],
)
def test_plt_stubs_are_named(tmp_path, command):
    write_sources(tmp_path, CALLER)
    run(f"{command} -O1 -fPIC -shared -nostdlib -Wl,--build-id=sha1 calls.c -o lib.so", tmp_path)
    listing = run("llvm-objdump --disassemble-symbols=f lib.so", tmp_path)
    targets = [int(t, 16) for t in re.findall(r"\s(?:call[lq]|bl)\s+0x(\w+) <(?!f\+)", listing)]
    found = symbols(symbolizer_for(), elf_lib(tmp_path / "lib.so"), [at + 1 for at in targets])
    assert [row[:2] for row in found] == [("second@plt", targets[0]), ("first@plt", targets[1])]


@pytest.mark.parametrize("arch", ["arm", "thumb"])
def test_arm_and_thumb(tmp_path, arch):
    flags = f"--target=armv7-linux-gnueabihf -m{arch} -fuse-ld=lld -nostdlib -shared -fPIC"
    built = Built(tmp_path, flags, "clang")
    built.check()
    assert symbolizer_for().code(built.lib, *built.functions[0][1:]).arch == arch


def test_source_checksums(tmp_path):
    built = Built(tmp_path, "-gdwarf-5", "clang")
    symbolizer = symbolizer_for()
    files = {
        f.file for found in symbolizer.lookup(built.lib, built.addresses) for f in found.frames
    }
    assert {symbolizer.source_checksum(built.lib, file) for file in files} == {
        ("md5", hashlib.md5(text.encode()).hexdigest()) for text in SOURCES.values()
    }


def test_id_is_found_without_section_headers(tmp_path):
    built = Built(tmp_path)
    run("llvm-objcopy --strip-sections app", tmp_path)
    assert ElfFile(PinnedFile.pin(built.path)).code_id == built.lib.code_id


def test_calls_through_the_got_are_named(tmp_path):
    write_sources(tmp_path, {**CALLER, "first.c": "int first(int x) { return x * 3; }\n"})
    flags = "-O1 -fPIC -fno-plt -shared -nostdlib -Wl,--build-id,-Bsymbolic,--no-relax"
    run(f"clang -fuse-ld=lld {flags} calls.c first.c -o lib.so", tmp_path)
    lib, symbolizer = elf_lib(tmp_path / "lib.so"), symbolizer_for()
    rows = {
        r[3]: (int(r[0], 16), int(r[1], 16))
        for r in map(str.split, run("nm -S lib.so", tmp_path).splitlines())
        if len(r) == 4
    }
    packed = symbolizer.pack(symbolizer.symbolicate(bare_profile(lib, rows["f"][:1]))).packed
    for syntax in ("intel", "att"):
        listing = decode(symbolizer.code(lib, *rows["f"]), rows["f"][0], syntax)
        slots = [i.refers_to for i in listing if i.flow is Flow.CALL]
        assert symbols(symbolizer, lib, slots) == [
            ("second@got", slots[0], None),
            ("first", *rows["first"]),
        ]
    want = symbols(symbolizer, lib, slots)
    (tmp_path / "lib.so").unlink()
    assert symbols(Symbolizer(packed=packed), lib, slots) == want


def test_vdso_of_the_running_kernel(tmp_path):
    if (data := own_vdso()) is None:
        pytest.skip("needs Linux")
    (tmp_path / "copy").write_bytes(data)
    lib = dataclasses.replace(
        elf_lib(tmp_path / "copy"), name="[vdso]", debug_name="", path="[vdso]"
    )
    listing = run("nm -D copy", tmp_path).splitlines()
    address = next(int(line.split()[0], 16) for line in listing if "clock_gettime" in line)
    symbolizer = symbolizer_for()
    assert "clock_gettime" in symbols(symbolizer, lib, [address])[0][0]
    assert symbolizer.status(dataclasses.replace(lib, debug_id="AB" * 16 + "0")).found is None
    symbolizer.close()


ALIASES = """\
int impl(int x) { return x * 3; }
__asm__(".symver impl, release@@NEW");
__asm__(".symver impl, ancient@OLD");
"""


def test_current_alias_is_preferred(tmp_path):
    write_sources(
        tmp_path, {"a.c": ALIASES, "map": "OLD { global: ancient; local: *; }; NEW { release; };"}
    )
    run("gcc -shared -fPIC -Wl,--build-id,--version-script=map a.c -o lib.so", tmp_path)
    listing = run("nm -D lib.so", tmp_path).splitlines()
    address = next(int(line.split()[0], 16) for line in listing if "ancient" in line)
    for command in ("true", "strip lib.so"):
        run(command, tmp_path)
        assert symbols(symbolizer_for(), elf_lib(tmp_path / "lib.so"), [address])[0][0] == "release"
