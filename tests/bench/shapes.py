"""Awkward inputs, each at two sizes ten times apart. No time may grow faster than its input."""

import itertools
import random
import string
import struct
import sysconfig
from functools import partial
from pathlib import Path

import numpy as np
import orjson

from profviewer.formats.write import write_profile
from profviewer.model.builder import ProfileBuilder
from profviewer.model.payloads import Payloads
from profviewer.model.profile import Lib, Meta, Thread
from profviewer.model.tables import Markers, Samples
from profviewer.symbols.identity import elf_debug_id
from tests.bench.big_document import make_profile
from tests.bench.measure import PROFVIEWER, REPEATS, medians, note, print_table, run

X86_64 = 62


def save(folder, builder, threads, name="profile.json", **fields):
    write_profile(builder.build(threads=tuple(threads), **fields), folder / name)
    return folder / name


def sampled(stacks, name="main", **fields):
    return Thread(name=name, samples=Samples(time=np.arange(len(stacks)), stack=stacks), **fields)


def named_stack(builder, names):
    return builder.stack_of(builder.frame(builder.func(name)) for name in names)


def window(path, view="tree"):
    return ("screenshot", path, "-o", path.with_suffix(".png"), "--view", view)


def markers(folder, count):
    builder, start = ProfileBuilder(), np.arange(count) / 1000
    table = Markers(
        name=np.resize(
            [builder.string(name) for name in ("Paint", "Paint", "Load", "Tick")], count
        ),
        phase=np.resize([2, 3, 1, 0], count),
        start=np.where(np.arange(count) % 4 == 1, np.nan, start),
        end=np.where(np.isin(np.arange(count) % 4, (1, 2)), start + 0.0005, np.nan),
        payload=np.arange(count),
        payloads=Payloads.of([{"type": "Work", "size": index} for index in range(count)]),
    )
    thread = sampled([named_stack(builder, ["main"])] * (count // 1000), markers=table)
    return window(save(folder, builder, [thread]), "markers")


def with_threads(folder, count, samples, name="profile.json"):
    builder = ProfileBuilder()
    stacks = [named_stack(builder, ["main", f"job{index % 50}"]) for index in range(samples)]
    # Threads whose names differ only in a number would be compared as one pool.
    names = map("".join, itertools.product(string.ascii_lowercase, repeat=3))
    every = [sampled(stacks, next(names), tid=index) for index in range(count)]
    return save(folder, builder, every, name, meta=Meta(visible_threads=tuple(range(count))))


def threads(folder, count):
    return (*window(with_threads(folder, count, 1000)), "--thread", "all")


def compared_threads(folder, count):
    return ("diff", *(with_threads(folder, count, n, f"{n}.json") for n in (100, 110)))


def compared_tables(folder, count):
    """As samply writes them, each thread has tables of its own."""
    for variant in "ab":
        document = make_profile(20 * count, count, 1, 49, variant, 5000)
        text = orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)
        (folder / f"{variant}.json").write_bytes(text)
    return ("diff", folder / "a.json", folder / "b.json")


def deep(folder, count):
    builder = ProfileBuilder()
    stack = named_stack(builder, (f"f{index % 1000}" for index in range(count)))
    return window(save(folder, builder, [sampled([stack] * 10)]))


def inverted(folder, count, *, recursive=False):
    """Each sampled depth of distinct functions is a branch of its own, so those get only four."""
    builder = ProfileBuilder()
    stacks = [named_stack(builder, ["main"])]
    for index in range(count):
        frame = builder.frame(builder.func("f" if recursive else f"f{index}"))
        stacks.append(builder.stack(stacks[-1], frame))
    thread = sampled(stacks if recursive else stacks[:: count // 4])
    return ("tree", save(folder, builder, [thread]), "--invert")


def wide(folder, count):
    builder = ProfileBuilder()
    stacks = [named_stack(builder, ["main", f"f{index}"]) for index in range(count)]
    return window(save(folder, builder, [sampled(stacks)]))


def indented(folder, count):
    plain = orjson.dumps(
        make_profile(count, 8, 1, 70, "a", 5000), option=orjson.OPT_SERIALIZE_NUMPY
    )
    path = folder / "profile.json"
    path.write_bytes(orjson.dumps(orjson.loads(plain), option=orjson.OPT_INDENT_2))
    return ("top", path)


def gecko(folder, count):
    rng, stacks, frames = random.Random(1), count // 2, count // 50

    def table(columns, rows):
        return {"schema": {name: at for at, name in enumerate(columns.split())}, "data": rows}

    thread = {
        "name": "GeckoMain",
        "pid": 1,
        "tid": 1,
        "stringTable": [
            f"f{index} (https://example.org/a.js:{index + 1}:1)" for index in range(frames)
        ],
        "frameTable": table("location", [[index] for index in range(frames)]),
        "stackTable": table(
            "prefix frame",
            [[rng.randrange(i) if i else None, rng.randrange(frames)] for i in range(stacks)],
        ),
        "samples": table(
            "stack time eventDelay", [[rng.randrange(stacks), i, 0] for i in range(count)]
        ),
        "markers": table("name startTime endTime phase category data", []),
    }
    meta = {"version": 36, "interval": 1, "startTime": 0}
    path = folder / "profile.json"
    path.write_bytes(orjson.dumps({"meta": meta, "libs": [], "threads": [thread], "processes": []}))
    return ("top", path)


def perf_script(folder, count):
    rng, path = random.Random(1), folder / "perf.txt"
    with path.open("w") as file:
        for index in range(count):
            file.write(f"app 100/100 {1 + index / 1000:.6f}: 1000000 cpu-clock:\n")
            for level in range(12, 0, -1):
                func = level * 100 + int(rng.expovariate(8 / level))
                file.write(f"\t{func * 256 + 16:16x} f{func}+0x10 (/opt/app/app)\n")
            file.write("\n")
    return ("top", path)


def in_lib(folder, lib, addresses, name="profile.json"):
    builder = ProfileBuilder()
    number, resource = builder.lib(lib), builder.resource(lib.name)
    frames = [
        builder.frame(builder.func(hex(a), resource=resource), lib=number, address=a)
        for a in addresses
    ]
    stacks = [builder.stack(-1, frame) for frame in frames]
    return save(folder, builder, [sampled(stacks)], name, meta=Meta(symbolicated=False))


def addresses(folder, count, binary=None):
    import lief

    path = binary or Path(
        sysconfig.get_config_var("LIBDIR"), sysconfig.get_config_var("INSTSONAME")
    )
    elf = lief.ELF.parse(path)
    if elf is None or elf.get_section(".debug_info") is None:
        raise SystemExit(f"{path} has no debug information; name a large binary with --binary")
    build_id = bytes(elf.get(lief.ELF.Note.TYPE.GNU_BUILD_ID).description)
    text = elf.get_section(".text")
    start = text.virtual_address - elf.imagebase
    lib = Lib(path.name, str(path), path.name, str(path), elf_debug_id(build_id), build_id.hex())
    return (
        "top",
        in_lib(folder, lib, random.Random(1).sample(range(start, start + text.size), count)),
    )


def write_jitdump(folder, pid, functions):
    """Write (name, code) pairs as a jitdump, and return its lib."""
    path, records, address = folder / f"jit-{pid}.dump", [], 1 << 20
    for index, (name, code) in enumerate(functions):
        body = (
            struct.pack("<IIQQQQ", pid, pid, address, address, len(code), index)
            + name.encode()
            + b"\0"
            + code
        )
        records.append(struct.pack("<IIQ", 0, 16 + len(body), index) + body)
        address += len(code)
    path.write_bytes(
        struct.pack("<6I2Q", 0x4A695444, 1, 40, X86_64, 0, pid, 1, 0) + b"".join(records)
    )
    code_id = b"JITD" + struct.pack("<IQI", pid, 1, X86_64)
    return Lib(path.name, str(path), path.name, str(path), elf_debug_id(code_id), code_id.hex())


def jitdump(folder, count):
    functions = [
        (f"JS:*f{index} /app.js:{index + 1}:1", b"\x90" * 15 + b"\xc3") for index in range(count)
    ]
    path = in_lib(folder, write_jitdump(folder, 1, functions), range(4, count * 16, 16))
    return ("asm", path, "f7")


def instruction(rng):
    """Three bytes: add, or, and, sub, xor, cmp or mov between two registers."""
    return bytes([0x48, rng.choice(b"\x01\x09\x21\x29\x31\x39\x89"), 0xC0 + rng.randrange(64)])


def long_function(folder, count):
    """Every tenth instruction is sampled. A fifth may jump anywhere, which nests loops deeply."""
    rng = random.Random(1)
    codes = [
        b"\x0f\x85" + struct.pack("<i", 6 * (rng.randrange(count) - row - 1))
        if rng.random() < 0.2
        else b"\x81\xc1" + rng.randbytes(4)
        for row in range(count)
    ]
    lib = write_jitdump(folder, 1, [("kernel", b"".join(codes))])
    return (*window(in_lib(folder, lib, range(0, count * 6, 60))), "--select", "kernel")


def alignment(folder, count):
    rng = random.Random(1)
    base = [instruction(rng) for _ in range(count)]
    new = [
        code
        for old in base
        for code in rng.choices([[old], [], [old, instruction(rng)]], [94, 3, 3])[0]
    ]
    paths = []
    for pid, codes in enumerate((base, new), 1):
        lib = write_jitdump(folder, pid, [("kernel", b"".join(codes))])
        paths.append(in_lib(folder, lib, range(0, len(codes) * 3, 30), f"{pid}.json"))
    return ("diff", *paths, "--function", "kernel")


SHAPES = {
    "markers": (markers, 1_000_000, "Markers, in the window"),
    "threads": (threads, 1000, "Threads of 1,000 samples, all selected, in the window"),
    "compared-threads": (compared_threads, 3000, "Threads a side, in `diff`"),
    "compared-tables": (compared_tables, 3000, "The same, with tables for each thread"),
    "inverted": (inverted, 100_000, "Depth of `tree --invert`"),
    "recursive": (
        partial(inverted, recursive=True),
        100_000,
        "The same, a recursion sampled at each depth",
    ),
    "deep": (deep, 100_000, "Frames in one stack, in the window"),
    "wide": (wide, 100_000, "Children of one node, in the window"),
    "indented": (indented, 500_000, "Samples in indented JSON"),
    "gecko": (gecko, 2_000_000, "Samples in a raw Gecko profile"),
    "perf": (perf_script, 300_000, "Samples in `perf script` text"),
    "addresses": (addresses, 100_000, "Addresses in a binary with DWARF"),
    "jitdump": (jitdump, 100_000, "Sampled functions in a jitdump"),
    "long-function": (long_function, 100_000, "Instructions of one function, in the window"),
    "alignment": (alignment, 20_000, "Instructions a side to align"),
}


def measure_shapes(folder, names, binary):
    rows = []
    for name in names:
        note(f"Timing the shape '{name}'")
        make, size, title = SHAPES[name]
        figures = []
        for count in (size // 10, size):
            place = folder / f"{name}-{count}"
            place.mkdir(exist_ok=True)
            command = make(place, count, binary) if make is addresses else make(place, count)
            runs = [run(*PROFVIEWER, *command, "--no-cache") for _ in range(REPEATS)]
            figures.append(medians([{"s": each.seconds, "mb": each.peak_mb} for each in runs]))
        small, big = figures
        cells = [f"{each['s']:.2f} s, {each['mb']:,.0f} MB" for each in figures]
        growth = f"{big['s'] / small['s']:.1f}, {big['mb'] / small['mb']:.1f}"
        rows.append([title, f"{size:,}", *cells, growth])
    print_table(["Shape", "Size", "At a tenth", "At that size", "Growth of time, memory"], rows)
