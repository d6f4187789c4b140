import os
import shutil
import sys
import tempfile
import zipfile

import pytest

from profviewer.errors import ProfileError
from profviewer.formats.options import ChoiceNeeded, ReadOptions
from profviewer.formats.read import read_profile
from profviewer.formats.snapshot import read_snapshot, write_snapshot
from profviewer.system import child
from profviewer.system.paths import cache_dir
from profviewer.system.progress import Cancelled
from profviewer.workspace import loading, snapshot_cache
from profviewer.workspace.loading import PendingLoad, load_profile
from tests.formats.documents import COUNTS, counts, described, document, encode, read
from tests.support import recording

OPTIONS = ReadOptions()


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "BIG_BYTES", 1)
    (path := tmp_path / "p.json").write_bytes(encode(document(75)))
    return path


def entries():
    return sorted(cache_dir("profiles").glob("*"))


def forbid_reading_here(monkeypatch):
    monkeypatch.setattr(loading, "read_file", lambda *_: pytest.fail("read in this process"))


def use_worker(monkeypatch, script):
    monkeypatch.setattr(child, "command", lambda _: [sys.executable, "-c", script])


@pytest.mark.parametrize("use_cache", [False, True])
def test_the_child_process_gives_the_same_profile(path, use_cache, monkeypatch):
    shutil.copy(recording("jit/run1/run1.json.gz"), path)
    forbid_reading_here(monkeypatch)
    pending = PendingLoad(path, OPTIONS, use_cache=use_cache)
    profile = pending.result()
    pending.cancel()
    assert described(profile) == described(read_profile(path))
    assert [entry.suffix for entry in entries()] == [".snapshot"] * use_cache


def test_a_snapshot_is_mapped_only_under_its_final_name(path, monkeypatch):
    """Windows renames no file that is mapped."""
    seen = []

    def read(file):
        seen.append([entry.suffix for entry in entries()])
        return read_snapshot(file)

    monkeypatch.setattr("profviewer.formats.snapshot.read_snapshot", read)
    PendingLoad(path, OPTIONS, use_cache=True).result()
    assert seen == [[".snapshot"]]


def test_a_snapshot_too_big_for_the_cache_is_still_used(path, monkeypatch):
    monkeypatch.setattr(snapshot_cache, "MAX_BYTES", 1)
    forbid_reading_here(monkeypatch)
    assert counts(PendingLoad(path, OPTIONS, use_cache=True).result()) == COUNTS
    assert not entries()


def test_errors_and_choices_cross_from_the_child(path, monkeypatch):
    forbid_reading_here(monkeypatch)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a", "{")
        archive.writestr("b", "")
    with pytest.raises(ChoiceNeeded) as caught:
        PendingLoad(path, OPTIONS, use_cache=True).result()
    assert caught.value.choices == ("a", "b")
    with pytest.raises(ProfileError, match=r"p.json: it is truncated"):
        PendingLoad(path, ReadOptions(member="a"), use_cache=True).result()
    assert not entries()


def test_cancel_kills_the_child_and_leaves_nothing(path, monkeypatch):
    use_worker(monkeypatch, "import time; time.sleep(600)")
    pending = PendingLoad(path, OPTIONS, use_cache=True)
    pending.cancel()
    with pytest.raises(Cancelled):
        pending.result()
    assert pending._process._child.process.wait(30) < 0
    assert not entries()


def test_a_child_that_the_system_kills_is_a_message(path, monkeypatch):
    use_worker(monkeypatch, "import os; os.kill(os.getpid(), 9)")
    with pytest.raises(ProfileError, match=r"p.json: .*not enough memory"):
        PendingLoad(path, OPTIONS, use_cache=False).result()


def test_a_child_that_cannot_answer_is_done_without(path, monkeypatch):
    use_worker(monkeypatch, "raise OSError('No space left on device')")
    assert counts(PendingLoad(path, OPTIONS, use_cache=True).result()) == COUNTS


def test_a_bug_in_the_child_is_reported_as_ours(path, monkeypatch):
    forbid_reading_here(monkeypatch)
    use_worker(
        monkeypatch,
        "from profviewer.formats import decode; decode.validate = lambda profile: profile.typo\n"
        "from profviewer.workspace.load_worker import serve; serve()",
    )
    with pytest.raises(RuntimeError, match=r"(?s)of profviewer failed.*AttributeError.*typo"):
        PendingLoad(path, OPTIONS, use_cache=True).result()
    assert not entries()


def test_a_snapshot_that_cannot_be_written_is_done_without(path, monkeypatch):
    use_worker(
        monkeypatch,
        "import os; os.dup2(os.open(os.devnull, os.O_RDONLY), 1)\n"
        "from profviewer.workspace.load_worker import serve; serve()",
    )
    assert counts(PendingLoad(path, OPTIONS, use_cache=True).result()) == COUNTS
    assert not entries()


def test_the_second_opening_comes_from_the_cache(path, monkeypatch):
    load_profile(path, OPTIONS, use_cache=False)
    assert not entries()
    first = load_profile(path, OPTIONS, use_cache=True)
    forbid_reading_here(monkeypatch)
    use_worker(monkeypatch, "raise SystemExit(1)")
    assert described(load_profile(path, OPTIONS, use_cache=True)) == described(first)
    assert described(PendingLoad(path, OPTIONS, use_cache=True).result()) == described(first)


def test_a_rewritten_file_is_read_again_even_with_its_old_size_and_date(path):
    load_profile(path, OPTIONS, use_cache=True)
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_bytes(path.read_bytes().replace(b"work", b"play"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "play" in counts(load_profile(path, OPTIONS, use_cache=True))


@pytest.mark.parametrize(
    "damage", [lambda d: b"", lambda d: d[:-40], lambda d: d.replace(b"work", b"play")]
)
def test_a_corrupt_entry_is_replaced(path, damage):
    load_profile(path, OPTIONS, use_cache=True)
    (entry,) = entries()
    sound = entry.read_bytes()
    entry.write_bytes(damage(sound))
    assert counts(load_profile(path, OPTIONS, use_cache=True)) == COUNTS
    assert entry.read_bytes() == sound


def test_a_snapshot_is_validated_as_well_as_checksummed():
    profile = read(document(75))
    with tempfile.TemporaryFile() as file:
        write_snapshot(profile.replace(stacks=profile.stacks.replace(frame=[0, 1, 9])), file)
        with pytest.raises(ProfileError, match="index out of range"):
            read_snapshot(file)


def test_the_cache_stays_under_its_cap(path, monkeypatch):
    load_profile(path, OPTIONS, use_cache=True)
    monkeypatch.setattr(snapshot_cache, "MAX_BYTES", entries()[0].stat().st_size * 2)
    for name in "abc":
        load_profile(shutil.copy(path, path.with_name(name)), OPTIONS, use_cache=True)
    assert len(entries()) == 2


def test_a_cache_that_cannot_be_written_is_done_without(path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(path))
    assert counts(load_profile(path, OPTIONS, use_cache=True)) == COUNTS
    assert counts(PendingLoad(path, OPTIONS, use_cache=True).result()) == COUNTS


@pytest.fixture
def runs(path):
    return [shutil.copy(path, path.with_name(f"{number}.json")) for number in range(9)]


def test_a_second_reader_leaves_nothing_to_read_here(runs, monkeypatch, tmp_path):
    children, start = [], child.ChildProcess
    monkeypatch.setattr(
        child, "ChildProcess", lambda flag: children.append(start(flag)) or children[0]
    )
    options = ReadOptions(symbol_dirs=(str(tmp_path),))
    for run in (runs[0], runs[-1]):  # which are never left to the child
        load_profile(run, options, use_cache=True)
    order = loading.with_second_reader(runs, options, use_cache=True)
    assert next(order) == 8
    assert children[0].process.wait(120) == 0
    forbid_reading_here(monkeypatch)
    assert list(order) == list(range(8))
    assert all(counts(load_profile(run, options, use_cache=True)) == COUNTS for run in runs)


def test_without_the_second_reader_each_file_still_comes_once(runs, monkeypatch):
    use_worker(monkeypatch, "raise SystemExit(1)")
    for use_cache in (True, False):
        order = loading.with_second_reader(runs, OPTIONS, use_cache=use_cache)
        assert sorted(order) == list(range(9))
    assert not entries()
