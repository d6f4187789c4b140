"""Wrappers, encodings, limits and broken files."""

import bz2
import copy
import gzip
import io
import lzma
import os
import struct
import sys
import threading
import tracemalloc
import zipfile
from pathlib import Path

import pytest

from profviewer.errors import ProfileError
from profviewer.formats import decode, unpack
from profviewer.formats.options import ChoiceNeeded, ReadOptions
from profviewer.formats.read import read_bytes, read_profile
from profviewer.model.validate import validate
from profviewer.system.progress import Cancelled, Progress
from tests.formats.documents import COUNTS, counts, document, encode, read, table

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PLAIN = encode(document(75), indent=1)


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def slabs(*entries, root=0):
    offset, header, body = 20 + 12 * len(entries), b"", b""
    for kind, content in entries:
        header += struct.pack("<III", kind, offset + len(body), len(content))
        body += content
    return unpack.SLABS_MAGIC + struct.pack("<III", 1, len(entries), root) + header + body


WRAPPERS = {
    "gzip": gzip.compress,
    "gzip twice": lambda data: gzip.compress(gzip.compress(data)),
    "gzip in two members": lambda data: gzip.compress(data[:3]) + gzip.compress(data[3:]),
    "zstd": zstd.compress,
    "pzstd": lambda data: b"\x50\x2a\x4d\x18\4\0\0\0\0\0\0\0" + zstd.compress(data),
    "UTF-32": lambda data: data.decode().encode("utf-32"),
    "xz": lzma.compress,
    "bzip2": bz2.compress,
    "zip": lambda data: zipped({"d/": "", "__MACOSX/._p": "x", "d/p.gz": gzip.compress(data)}),
    "gzipped zip": lambda data: gzip.compress(zipped({"p": data})),
    "BOM": lambda data: b"\xef\xbb\xbf" + data,
    "UTF-16": lambda data: data.decode().encode("utf-16"),
    "UTF-16 big-endian, no BOM": lambda data: gzip.compress(data.decode().encode("utf-16-be")),
    "CRLF and blank lines": lambda data: (b"\n" * 40 + data + b"\n\n").replace(b"\n", b"\r\n"),
    "JsonSlabs": lambda data: slabs((10, b'{"$s":1}'), (10, data)),
}


@pytest.mark.parametrize("chunk_size", [1, 1 << 20])
@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("name", ["profile.txt", "profile.gz"])
def test_content_is_found_whatever_the_name(wrapper, chunk_size, name, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")  # no external program is needed
    (path := tmp_path / name).write_bytes(WRAPPERS[wrapper](PLAIN))
    assert counts(read_profile(path, ReadOptions(chunk_size=chunk_size))) == COUNTS


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(PLAIN))))
    assert counts(read_profile(Path("-"))) == COUNTS


def test_a_zip_of_several_profiles_asks_which():
    data = zipped({"a.json": encode(document(20)), "b.json": PLAIN})
    with pytest.raises(ChoiceNeeded, match=r"runs.zip: .*a.json, b.json") as caught:
        read_bytes(data, name="runs.zip")
    assert (caught.value.option, caught.value.choices) == ("member", ("a.json", "b.json"))
    assert read_bytes(data, ReadOptions(member="b.json")).version == 75


@pytest.mark.parametrize("bad", [b"\xff", rb"\ud83d"])
def test_bad_characters_are_replaced_and_told(bad):
    profile = read_bytes(PLAIN.replace(b"work", bad + r"é\\ud800\ud83d\ude00".encode()))
    assert counts(profile)["\ufffdé\\ud800😀"] == COUNTS["work"]
    assert "UTF-8" in profile.warnings[0]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (gzip.compress(b" \n"), "empty"),
        (b"\x00\x01\x02 no profile", "not a profile"),
        (b'{"name": "package"}', "JSON, but not a profile"),
        (PLAIN.replace(b'"meta":', b'"meta"'), "not valid JSON at line 2"),
        (PLAIN + PLAIN, "not valid JSON"),
        (gzip.compress(PLAIN)[:-30], "truncated"),
        (gzip.compress(PLAIN)[:-8] + bytes(8), "damaged"),
        (zstd.compress(PLAIN)[:-9], "truncated"),
        (zipped({"p": PLAIN})[:-30], "truncated"),
        (zipped({}), "no profile"),
        (b'{"a":' + b"[" * 400, "truncated"),
        (slabs((10, PLAIN))[:-5], "truncated"),
        (slabs((10, b'{"a":{"$s":0}}')), "cycle"),
        (slabs((10, b'{"a":{"$s":7}}')), "no slab 7"),
        (slabs((10, b"{}"), (4, b"123")), "wrong size"),
        (slabs((4, b"1234")), "not a JSON slab"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_broken_files_are_named_with_their_fault(data, cause):
    with pytest.raises(ProfileError, match=f"^bad.json: .*{cause}"):
        read_bytes(data, name="bad.json")


def test_json_cut_anywhere_is_called_truncated():
    data = encode(document(49) | {"note": "é\n", "on": True, "x": -1.5e30}, ensure_ascii=False)
    for end in range(1, len(data)):
        with pytest.raises(ProfileError, match="truncated"):
            read_bytes(data[:end])


@pytest.mark.parametrize(
    ("name", "key", "column", "cause"),
    [
        ("stackTable", "frame", [0, 1, 3], "index out of range"),
        ("stackTable", "frame", [0, 1, 2**32], "out of range"),
        ("stackTable", "frame", [0, 1, 1.5], "not a whole number"),
        ("stackTable", "frame", [0, 1, "2"], "not a number"),
        ("stackTable", "frame", [0, 1], "unequal length"),
        ("stackTable", "prefix", [2, 0, 1], "cycle"),
        ("stackTable", "prefix", [], "unequal length"),
        ("stackTable", "length", 10**12, "unequal length"),
        ("frameTable", "line", [1], "unequal length"),
        ("funcTable", "name", [0, 1, 7], "index out of range"),
        ("resourceTable", "lib", [2], "index out of range"),
        ("samples", "weight", [1], "unequal length"),
        ("samples", "time", [1, None, 3, 4, 5], "missing"),
        ("markers", "phase", [4], "index out of range"),
    ],
)
def test_broken_tables_are_named_with_their_fault(name, key, column, cause):
    broken = document(49)
    broken["threads"][0][name][key] = column
    with pytest.raises(ProfileError, match=f"^test.json: .*{cause}"):
        read(broken)


@pytest.mark.parametrize("offsets", [[0, 2, 1], [0, -1, 1], [1, 1, 1]])
def test_a_parent_offset_must_lead_to_an_earlier_stack(offsets):
    broken = document(75)
    broken["shared"]["stackTable"]["prefixOffset"] = offsets
    with pytest.raises(ProfileError, match=r"out of range|cycle"):
        read(broken)


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 1)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


@pytest.mark.parametrize("version", [3, 30, 75])
def test_any_value_anywhere_gives_a_profile_or_our_error(version):
    refused, sound = 0, document(version)
    for *path, last in places(sound):
        for junk in (None, "x", -7, 1e300, [[]], {"a": 1}):
            holder = changed = copy.deepcopy(sound)
            for key in path:
                holder = holder[key]
            holder[last] = junk
            try:
                counts(read(changed))
            except ProfileError:
                refused += 1
    assert refused > 100


def test_a_stack_100000_deep_is_ordinary():
    deep, depth = document(75), 100_000
    deep["shared"]["stackTable"] = table(frame=[0] * depth, prefixOffset=[0] + [1] * (depth - 1))
    deep["threads"][0]["samples"] = table(stack=[depth - 1], time=[0])
    assert counts(read(deep)) == {"main": (1, 1)}


@pytest.mark.parametrize("wrapper", ["gzip", "gzip twice", "zstd", "zip"])
def test_the_size_limit_is_adjustable(wrapper):
    data = WRAPPERS[wrapper](PLAIN + b" " * 100_000)
    with pytest.raises(ProfileError, match=r"size limit.*--max-size"):
        read_bytes(data, ReadOptions(max_unpacked_bytes=100_000))
    assert counts(read_bytes(data, ReadOptions(max_unpacked_bytes=1_000_000))) == COUNTS


@pytest.mark.parametrize("filler", [b" ", b"0,"])
def test_a_bomb_is_refused_before_it_is_held_in_memory(filler, monkeypatch):
    monkeypatch.setattr(unpack, "_SUSPECT_BYTES", 1 << 20)
    bomb = gzip.compress(b'{"a":[') + gzip.compress(filler * (1 << 20)) * 300
    tracemalloc.start()
    try:
        with pytest.raises(ProfileError, match="size limit"):
            read_bytes(bomb, ReadOptions(max_unpacked_bytes=2 << 30))
        assert tracemalloc.get_traced_memory()[1] < 64 << 20
    finally:
        tracemalloc.stop()


def test_a_file_that_had_to_be_measured_is_still_read_whole(monkeypatch):
    monkeypatch.setattr(unpack, "_SUSPECT_BYTES", 1000)
    data = gzip.compress(PLAIN.replace(b"\n", b"\n" + b" " * 9000))
    assert counts(read_bytes(data, ReadOptions(chunk_size=4096))) == COUNTS


def test_the_nesting_limit_is_exact_and_adjustable():
    nested = PLAIN[:-1] + b',"deep":' + b"[" * 600 + b"]" * 600 + b"}"
    with pytest.raises(ProfileError, match=r"nested more than 600 .*--max-nesting"):
        read_bytes(nested, ReadOptions(max_nesting=600))
    assert counts(read_bytes(nested, ReadOptions(max_nesting=601))) == COUNTS


def test_running_out_of_memory_is_a_message(monkeypatch):
    monkeypatch.setattr(decode, "validate", lambda _: bytearray(1 << 60))
    with pytest.raises(ProfileError, match=r"big.json: .*not enough memory"):
        read_bytes(PLAIN, name="big.json")


def test_paths_that_are_not_files(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in [("", "folder"), ("gone", "No such file"), ("pipe", "empty")]:
        with pytest.raises(ProfileError, match=cause):
            read_profile(tmp_path / name)


def test_cancelling_ends_the_unpacking_thread(tmp_path):
    (path := tmp_path / "p.json").write_bytes(PLAIN)
    (cancel := threading.Event()).set()
    with pytest.raises(Cancelled):
        read_profile(path, ReadOptions(chunk_size=1), Progress(cancel=cancel))
    assert not any(thread.name.startswith("unpack") for thread in threading.enumerate())


@pytest.mark.parametrize(("start", "end", "lost"), [(2, 9, 0), (5, 9, 4), (9, 2, 5)])
def test_a_recorded_range_that_misses_most_samples_is_told(start, end, lost):
    made = document(75)
    made["meta"] |= {"profilingStartTime": start, "profilingEndTime": end}
    told = [warning.partition(" samples")[0] for warning in validate(read(made)).warnings]
    assert told == ([f"{lost} of 5"] if lost else [])


def test_a_weight_type_may_be_a_column_of_one_unit():
    made = document(57)
    made["threads"][0]["samples"]["weightType"] = ["bytes"] * 5
    assert read(made).threads[0].samples.unit == "bytes"
    made["threads"][0]["samples"]["weightType"][1] = "samples"
    with pytest.raises(ProfileError, match="unknown unit"):
        read(made)


def test_a_long_column_of_nameless_resources_is_named():
    made = document(75)
    made["shared"]["stringArray"] += ["unused"] * 300
    made["shared"]["resourceTable"] = table(name=[None] * 5000, type=[1] * 5000)
    assert read(made).func_resource(0) == "<unnamed resource>"


def test_an_unsigned_line_of_minus_one_is_no_line():
    made = document(49)
    made["threads"][0]["frameTable"]["line"][0] = 2**32 - 1
    assert read(made).frames.line.tolist() == [-1, 9, -1]


def test_a_string_table_may_be_a_plain_list():
    made = document(49)
    made["threads"][0]["stringTable"] = made["threads"][0].pop("stringArray")
    assert counts(read(made)) == COUNTS


@pytest.mark.parametrize("empty", [None, []])
def test_a_schemas_empty_fields_do_not_hide_its_data(empty):
    made = document(49)
    made["meta"]["markerSchema"][0]["fields"] = empty
    assert read(made).threads[0].markers.payloads.get(0)["text"] == "hello"


def test_a_zip_from_instruments_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "run.zip", "w") as archive:
        archive.writestr("Launch.trace/form.template", b"bplist00")
        archive.writestr("Launch.trace/corespace/run1/core/table-manager/tables.plist", b"bplist00")
    with pytest.raises(ProfileError, match="zipped Instruments trace"):
        read_profile(tmp_path / "run.zip")


@pytest.mark.parametrize("block", [1, 7, 1 << 19])
def test_parents_are_the_same_however_few_are_worked_out_at_a_time(block, monkeypatch):
    monkeypatch.setattr("profviewer.formats.firefox.tables._LONG_BLOCK", block)
    offsets, long = [row * 7 % (row + 1) * (row % 5 > 0) for row in range(3000)], document(70)
    long["shared"]["stackTable"] = table(frame=[0] * 3000, prefixOffset=offsets)
    wanted = [row - offset if offset else -1 for row, offset in enumerate(offsets)]
    assert read(long).stacks.parent.tolist() == wanted
    long["shared"]["stackTable"]["prefixOffset"][2500] = 2501
    with pytest.raises(ProfileError, match=r"row 2500 of the parents in \S+ is -1"):
        read(long)
