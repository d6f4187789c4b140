import os

import pytest

from profviewer.errors import ProfileError
from profviewer.system.cache import DiskCache
from profviewer.system.storage import atomic_write, read_regular


def test_only_regular_files_of_a_sane_size_are_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "big").write_bytes(b"12345")
    for name, why in (
        ("pipe", "not a regular"),
        (".", "not a regular"),
        ("big", "larger"),
        ("a\0", "not a valid"),
    ):
        with pytest.raises(OSError, match=why):
            read_regular(tmp_path / name, 4)
    assert read_regular(tmp_path / "big", 5) == b"12345"


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    target = tmp_path / "out"
    target.write_text("old")
    with pytest.raises(ProfileError, match=r"out: .*No space"), atomic_write(target) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]


def test_the_cache_keeps_what_was_used_last(tmp_path):
    for age, name in enumerate("abc"):
        (tmp_path / name).write_bytes(b"x" * 10)
        os.utime(tmp_path / name, (1000 - age, 1000 - age))
    DiskCache(tmp_path, 25).trim()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]
