"""A profile outlives its binaries: through the cache, or packed into one file."""

import copy
import random
import shutil

import pytest

from profviewer.formats.write import write_profile
from profviewer.symbols.disassembly.decode import decode
from profviewer.symbols.store import cache
from profviewer.symbols.symbolizer import Symbolizer
from profviewer.system.paths import cache_dir
from tests.support import DEMOS, copy_of_jit_run, recording
from tests.symbols.helpers import (
    bare_profile,
    chains,
    lib_named,
    opened,
    run,
    sample_frames,
    sample_names,
    symbolizer_for,
)
from tests.symbols.programs import (
    address_of,
    build,
    elf_lib,
    every_address,
    functions,
    write_sources,
)


@pytest.fixture(params=["copies", "extracts"])
def either_form(request, monkeypatch):
    if request.param == "extracts":
        monkeypatch.setattr(cache, "MAX_COPY_BYTES", 0)


@pytest.fixture
def native(tmp_path):
    return shutil.copytree(DEMOS / "native" / "a", tmp_path / "a")


def shown(profile, symbolizer, *names):
    """Everything that the panes show of these libs: stacks, code, its lines and its targets."""
    frames, symbols = profile.frames, profile.native_symbols
    libs = [index for index, lib in enumerate(profile.libs) if lib.name.startswith(names)]
    stacks = [
        [(profile.func_name(frames.func[f]), frames.line[f]) for f in path if frames.lib[f] in libs]
        for path in sample_frames(profile)
    ]
    listings = {}
    for row in {frames.native_symbol[f] for path in sample_frames(profile) for f in path} - {-1}:
        if symbols.lib[row] in libs:
            lib, address = profile.libs[symbols.lib[row]], int(symbols.address[row])
            code = symbolizer.code(lib, address, int(symbols.size[row]))
            listing = decode(code, address)
            asked = [i.address for i in listing] + [i.target for i in listing if i.target]
            listings[lib.name, address] = code, symbolizer.lookup(lib, asked)
    assert len(listings) > 5
    return stacks, listings


NATIVE = "particles", "libgeom"


def rebuild(folder):
    for name in ("particles", "libgeom.so"):
        shutil.copyfile(DEMOS / "native" / "b" / name, folder / name)  # in place, as `cp` does


def cache_files():
    return {path: path.stat().st_ino for path in cache_dir().rglob("*") if path.is_file()}


def test_another_build_is_never_used(native):
    rebuild(native)
    profile, symbolizer = opened(native / "run1.json.gz")
    lib = lib_named(profile, "particles")
    status = symbolizer.status(lib)
    assert (status.found, status.mismatched) == (None, True)
    assert lib.debug_id in status.why
    assert "checksum" not in {name for names in sample_names(profile) for name in names}


def test_kept_build_survives_a_rebuild(native, either_form):
    profile, symbolizer = opened(native / "run1.json.gz")
    before = shown(profile, symbolizer, *NATIVE)
    symbolizer.keep(profile)
    written = cache_files()
    again = opened(native / "run1.json.gz")
    again[1].keep(again[0])
    assert cache_files() == written

    rebuild(native)
    assert shown(profile, symbolizer, *NATIVE) == before  # in the session that is still open
    later = opened(native / "run1.json.gz")
    assert shown(*later, *NATIVE) == before
    status = later[1].status(lib_named(profile, "particles"))
    assert (status.origin, status.mismatched) == ("cache", False)
    assert "another build" in status.why
    assert opened(native / "run1.json.gz", use_cache=False)[1].status(profile.libs[1]).found is None


def test_another_run_of_a_kept_build_benefits(native, either_form):
    def hot_stacks():
        names = sample_names(opened(native / "run2.json.gz")[0])
        return [stack for stack in names if "checksum" in stack and "worker_main" in stack]

    want = hot_stacks()
    profile, symbolizer = opened(native / "run1.json.gz")
    symbolizer.keep(profile)
    rebuild(native)
    assert len(want) > 100
    assert hot_stacks() == want


def test_an_extract_grows_with_each_run(native, monkeypatch):
    monkeypatch.setattr(cache, "MAX_COPY_BYTES", 0)
    before = []
    for name in ("run1", "run2", "run3"):
        profile, symbolizer = opened(native / f"{name}.json.gz")
        before.append(shown(profile, symbolizer, *NATIVE))
        symbolizer.keep(profile)
    rebuild(native)
    assert [shown(*opened(native / f"run{n}.json.gz"), *NATIVE) for n in (1, 2, 3)] == before


def test_kept_jitdump(tmp_path, either_form):
    folder = copy_of_jit_run(tmp_path / "jit")
    profile, symbolizer = opened(folder / "run1.json.gz")
    before = shown(profile, symbolizer, "jit-")
    symbolizer.keep(profile)
    next(folder.glob("*.dump")).unlink()
    assert shown(*opened(folder / "run1.json.gz"), "jit-") == before


def test_split_dwarf_is_kept_too(tmp_path):
    write_sources(tmp_path)
    run("gcc -O1 -g -gsplit-dwarf -Wl,--build-id one.c two.c -o app", tmp_path)
    lib, addresses = elf_lib(tmp_path / "app"), every_address(functions(tmp_path / "app"))
    symbolizer = symbolizer_for()
    symbolizer.keep(symbolizer.symbolicate(bare_profile(lib, addresses)))
    want = chains(symbolizer, lib, addresses)
    shutil.rmtree(tmp_path)
    assert max(map(len, want)) == 3
    assert chains(symbolizer_for(), lib, addresses) == want


def test_corrupt_cache_entry_is_reported_and_replaced(native, either_form):
    profile, symbolizer = opened(native / "run1.json.gz")
    symbolizer.keep(profile)
    for path in cache_files():
        data = bytearray(path.read_bytes())
        data[len(data) // 5] ^= 1
        path.write_bytes(data)
    (native / "particles").unlink()
    status = opened(native / "run1.json.gz")[1].status(lib := lib_named(profile, "particles"))
    assert status.found is None
    assert "corrupt" in status.why
    assert not list(cache.KeptBuild(lib).folder.iterdir())


def test_cache_is_capped_and_optional(native, monkeypatch):
    profile, symbolizer = opened(native / "run1.json.gz", use_cache=False)
    symbolizer.keep(profile)
    assert not cache_files()
    monkeypatch.setattr(cache, "MAX_BYTES", 40_000)
    profile, symbolizer = opened(native / "run1.json.gz")
    symbolizer.keep(profile)
    kept = [path for path in cache_files() if path.parent.name != "indexes"]  # with its own cap
    assert 0 < sum(path.stat().st_size for path in kept) <= 40_000


def test_unwritable_cache_costs_nothing_else(native, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    profile, symbolizer = opened(native / "run1.json.gz")
    symbolizer.keep(profile)
    status = symbolizer.status(lib_named(profile, "particles"))
    assert status.has_lines
    assert "not kept" in status.why


@pytest.mark.parametrize(
    ("demo", "names"), [("native-two-builds/a", NATIVE), ("jit/run1", ("jit-",))]
)
def test_packed_file_needs_no_binaries(tmp_path, demo, names):
    profile, symbolizer = opened(recording(demo, "run1.json.gz"))
    before = shown(profile, symbolizer, *names)
    write_profile(symbolizer.pack(profile), tmp_path / "packed.json.gz")
    profile, symbolizer = opened(tmp_path / "packed.json.gz")
    assert shown(profile, symbolizer, *names) == before
    write_profile(symbolizer.pack(profile), tmp_path / "repacked.jslb")
    assert shown(*opened(tmp_path / "repacked.jslb"), *names) == before


def test_packed_data_is_untrusted():
    profile, symbolizer = opened(DEMOS / "native" / "a" / "run1.json.gz")
    lib = lib_named(profile, "particles")
    good = symbolizer.pack(profile).packed[lib.key]
    newer = Symbolizer(packed={lib.key: {**good, "version": 2}})
    assert "version 2" in newer.status(lib).why
    rng, refused = random.Random(1), 0
    for _ in range(150):
        document = copy.deepcopy(good)
        rows = document[rng.choice(["spans", "results", "frames", "symbols", "code", "texts"])]
        row = rng.choice([rows, *(row for row in rows[:9] if isinstance(row, list))])
        row[rng.randrange(len(row))] = rng.choice([None, -1, 2**70, 1.5, "x", [], {}, True, 10**6])
        mutated = Symbolizer(packed={lib.key: document})
        mutated.symbolicate(bare_profile(lib, [row[0] for row in good["spans"]]))
        refused += "corrupt" in (mutated.status(lib).why or "")
    assert refused > 100


def test_a_sound_binary_replaces_a_damaged_copy_and_never_the_reverse(tmp_path):
    binary = build(tmp_path)
    sound, lib, hot = binary.read_bytes(), elf_lib(binary), address_of(binary, "hot")
    header = run("readelf -SW app", tmp_path).partition(".debug_info")[2].split()
    start = int(header[2], 16)
    damaged = sound[:start] + bytes(64) + sound[start + 64 :]
    for data in (damaged, sound, damaged):
        binary.write_bytes(data)
        symbolizer = symbolizer_for()
        symbolizer.keep(symbolizer.symbolicate(bare_profile(lib, [hot])))
    assert "corrupt" in symbolizer.status(lib).why
    assert "build with -g" not in symbolizer.status(lib).why
    binary.unlink()
    assert chains(symbolizer_for(), lib, [hot]) == [[("hot", "one.c", 8)]]
