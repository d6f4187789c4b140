import errno
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from profviewer.errors import ProfileError
from profviewer.formats.read import read_profile
from profviewer.formats.write import SUFFIXES, write_profile
from tests.formats.documents import COUNTS, counts, described, document, names_of, read, table
from tests.support import public, recording

SAVED = Path(__file__).parents[1] / "data" / "saved"


def reopened(profile, path):
    write_profile(profile, path)
    return read_profile(path)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("version", [0, 37, 49, 70, 75])
def test_every_kind_of_file_reopens_the_same(version, suffix, tmp_path):
    profile = read(document(version))
    again = reopened(profile, path := tmp_path / f"p{suffix}")
    assert again.version == 75 and described(again) == described(profile)
    start = b"\x1f\x8b" if suffix.endswith("gz") else b"{" if suffix == ".json" else b"\xdc\xdf"
    assert path.read_bytes().startswith(start)


@pytest.mark.parametrize("suffix", [".json", ".jslb"])
@pytest.mark.parametrize(
    ("locate", "name"),
    [
        (recording, "firefox/shutdown.json.gz"),
        (recording, "jit/run1/run1.v70-derived.json.gz"),
        (recording, "other/particles.perf.txt"),
        (public, "firefox-profiler/argument-values.json"),
        (public, "firefox-profiler/dhat.json.gz"),
        (recording, "quirks/vernier-v48-wall.json"),
    ],
)
def test_reference_recordings_reopen_the_same(locate, name, suffix, tmp_path):
    profile = read_profile(locate(name))
    assert described(reopened(profile, tmp_path / f"p{suffix}")) == described(profile)


def test_a_real_recording_reopens_the_same(tmp_path):
    profile = read_profile(recording("jit/run1/run1.json.gz"))
    assert described(reopened(profile, tmp_path / "p.jslb.gz")) == described(profile)


@pytest.mark.parametrize("count", [2, 3000, 40_000, 150_000])
def test_a_file_read_by_two_threads_is_the_same(count, tmp_path, monkeypatch):
    long = document(75)
    long["meta"]["product"] = 'a],"b":[1,2,' * 5000
    long["threads"][0]["samples"] = table(stack=[1, None] * (count // 2), time=list(range(count)))
    alone = reopened(read(long), path := tmp_path / "p.jslb")
    monkeypatch.setattr("profviewer.formats.json.scanner._SHARE_OF_PIECE", 1 << 20)
    monkeypatch.setattr("profviewer.formats.firefox.processed._MANY_STRINGS", 0)
    together = read_profile(path)
    assert described(together) == described(alone)
    assert together.meta.product == long["meta"]["product"]
    long["shared"]["stackTable"]["frame"][0] = 999
    with pytest.raises(ProfileError, match="index out of range"):
        read(long)


def test_payloads_are_the_same_however_few_are_read_at_a_time(monkeypatch):
    path = recording("firefox/shutdown.json.gz")
    whole = described(read_profile(path))
    monkeypatch.setattr("profviewer.formats.firefox.markers.CHUNK", 37)
    assert described(read_profile(path)) == whole


def test_long_columns_are_written_in_batches_that_join_up(tmp_path):
    long, count = document(75), 150_000
    long["threads"][0]["samples"] = table(stack=[1, None] * (count // 2), time=list(range(count)))
    samples = reopened(read(long), tmp_path / "p.json").threads[0].samples
    assert samples.time.tolist() == list(range(count))
    assert samples.stack.tolist() == [1, -1] * (count // 2)


def test_unknown_fields_are_kept_and_unused_rows_dropped(tmp_path):
    odd = document(70)
    thread, tables = odd["threads"][0], odd["shared"]
    for holder in (odd, odd["meta"], odd["libs"][1], tables, thread, thread["samples"]):
        holder["own"] = {"a": [1]}
    tables["stackTable"] |= {"category": [0, 0, 0]}
    tables["frameTable"]["tier"] = ["a", "b", "c"]
    thread["samples"]["stack"] = [2, 2, 2, 2, 2]
    thread["jsTracer"] = table(events=[6], timestamps=[1])
    write_profile(read(odd), tmp_path / "p.json")
    saved = json.loads((tmp_path / "p.json").read_bytes())
    (thread,), (lib,), tables = saved["threads"], saved["libs"], saved["shared"]
    for holder in (saved, saved["meta"], lib, tables, thread, thread["samples"]):
        assert holder["own"] == {"a": [1]}
    assert tables["frameTable"]["tier"] == ["a", "c"]
    assert tables["stackTable"] == {"length": 2, "frame": [0, 1], "prefixOffset": [0, 1]}
    assert "work" not in tables["stringArray"]
    assert tables["stringArray"][thread["jsTracer"]["events"][0]] == "hello"
    assert tables["stringArray"][thread["markers"]["data"][0]["text"]] == "hello"


@pytest.mark.parametrize("suffix", [".json", ".jslb"])
def test_addresses_that_the_format_has_no_room_for_are_kept(suffix, tmp_path):
    odd = document(70)
    odd["shared"]["frameTable"] |= {"address": [2**40, -1, 5], "lib": [1, 1, -1]}
    frames = reopened(read(odd), tmp_path / f"p{suffix}").frames
    assert (frames.address.tolist(), frames.lib.tolist()) == ([2**40, -1, 5], [0, 0, -1])


def test_an_interval_of_zero_gets_a_range_that_holds_the_last_sample(tmp_path):
    lean = document(48)
    lean["meta"]["interval"] = 0
    start, end = reopened(read(lean), tmp_path / "p.json").meta.recorded_range
    assert start == 1 and 5 < end < 5.01


def test_a_payload_that_looks_like_a_slab_is_refused(tmp_path):
    odd = document(75)
    odd["threads"][0]["markers"]["data"][0]["inner"] = {"$s": 0}
    with pytest.raises(ProfileError, match=r"p.jslb: .*save as JSON"):
        write_profile(read(odd), tmp_path / "p.jslb")
    assert not list(tmp_path.iterdir())


def test_packed_data_of_a_later_release_is_told_and_kept(tmp_path):
    later = {"version": 99, "packed": ["unknown"]}
    profile = reopened(read(document(75) | {"profviewer": later}), tmp_path / "p.json")
    assert not profile.packed and "version 99" in profile.warnings[0]
    assert profile.extra["profviewer"] == later


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_files_saved_by_the_first_release_still_open(suffix):
    profile = read_profile(SAVED / f"version-75{suffix}")
    markers = profile.threads[0].markers
    assert counts(profile) == COUNTS
    assert (profile.frames.address.tolist(), profile.frames.lib.tolist()) == (
        [16, -1, 5],
        [0, 0, -1],
    )
    assert markers.payloads.get(0)["text"] == "hello"
    assert names_of(profile, markers.stack[0]) == ["main", "idle"]
    assert profile.text(profile.sources.content[0]) == "int main;\n"
    assert profile.packed[profile.libs[0].key]["texts"] == ["main"]


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (path := tmp_path / "p.json.gz").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ProfileError, match=r"p.json.gz: .*No space"):
        write_profile(read(document(75)), path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_kill_during_a_save_leaves_the_old_file_whole(tmp_path):
    script = """if True:
        import os, signal, sys
        from pathlib import Path
        from profviewer.formats.read import read_profile
        from profviewer.formats.write import write_profile
        from profviewer.system.progress import Progress

        steps = iter(range(20))
        def die_part_way(*_):
            if next(steps, None) is None:
                os.kill(os.getpid(), signal.SIGKILL)
        write_profile(read_profile(Path(sys.argv[1])), Path(sys.argv[2]), Progress(die_part_way))
    """
    (path := tmp_path / "p.json").write_bytes(b"old")
    child = subprocess.run([sys.executable, "-c", script, SAVED / "version-75.json", path])
    assert (child.returncode, path.read_bytes()) == (-signal.SIGKILL, b"old")


@pytest.mark.parametrize("version", [49, 75])
def test_an_unknown_key_is_kept_in_every_object(version, tmp_path):
    made, marks = document(version), []
    made["meta"]["sampleUnits"] = {"time": "ms"}
    pending = [made]
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += item
        elif isinstance(item, dict) and item is not made["libs"][0]:  # that lib is unused
            pending += item.values()
            item["ours"] = f"mark {len(marks)}."
            marks.append(item["ours"])
    write_profile(read(made), tmp_path / "p.json")
    text = (tmp_path / "p.json").read_text()
    assert [mark for mark in marks if mark not in text] == []
