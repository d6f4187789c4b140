import hashlib
import os
import sys
import time

import pytest

from profviewer.errors import ProfileError
from profviewer.symbols.base import SymbolOptions
from profviewer.symbols.sources import kept, text
from profviewer.symbols.sources.build import Build, Doubt
from profviewer.symbols.sources.editor import editor_command
from profviewer.symbols.sources.finder import SourceFinder
from profviewer.system.paths import cache_dir, config_dir

HOUR = 3600
COMMIT = "0123456789abcdef0123456789abcdef01234567"


@pytest.fixture
def write(tmp_path):
    def write(name, content=None, age=0):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = name if content is None else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(path, (time.time() - age,) * 2)
        return path

    return write


@pytest.fixture
def finder(write, tmp_path):
    profile = write("run/profile.json")
    (tmp_path / "given").mkdir()
    return lambda **options: SourceFinder(
        profile, SymbolOptions(source_dirs=(tmp_path / "given",), **options)
    )


@pytest.mark.parametrize(
    ("recorded", "files"),
    [
        ("/build/app/src/a.c", ["run/app/src/a.c", "run/src/a.c", "run/a.c"]),
        ("/build/app/src/a.c", ["given/a.c", "run/src/a.c"]),
        ("/build/app/src/a.c", ["app/src/a.c"]),
        ("C:\\build\\src\\a.c", ["run/src/a.c"]),
        ("../../src/a.c", ["run/src/a.c"]),
        ("file:///build/my%20app/a.js", ["run/my app/a.js"]),
        ("https://example.org/js/a.js?v=3", ["given/js/a.js"]),
        ("git:github.com/me/app:src/a.c:abc123", ["given/src/a.c"]),
    ],
)
def test_the_first_of_these_files_is_found(finder, write, recorded, files):
    for name in files:
        write(name)
    assert finder().find(recorded, Build()).text == files[0]


def test_source_that_moved_with_its_binary_beats_the_recorded_path(finder, write, tmp_path):
    recorded = str(write("build/hot.js"))
    build = Build(
        recorded_path=str(tmp_path / "build/out/jit-1.dump"), binary=write("run/jit-1.dump")
    )
    write("hot.js")
    write("run/hot.js")
    assert finder().find(recorded, build).text == "hot.js"
    at_home = Build(recorded_path=build.recorded_path, binary=write("build/out/jit-1.dump"))
    assert finder().find(recorded, at_home).text == "build/hot.js"


def test_a_namesake_is_not_taken_for_another_file(finder, write):
    write("run/util/mod.rs")
    write("run/mod.rs")
    write("run/src/lib.rs")
    assert finder().find(f"/rustc/{COMMIT}/library/core/src/lib.rs", Build()).text is None
    assert finder().find("/x/.cargo/registry/src/i/serde-1.0.1/src/lib.rs", Build()).text is None
    assert finder().find("/b/net/mod.rs", Build(), ["/b/run/mod.rs"]).text is None


def test_a_missing_file_says_where_we_looked(finder, tmp_path):
    searched = finder().find("/build/src/a.c", Build()).searched
    assert {"/build/src/a.c", f"{tmp_path}/given/src/a.c", f"{tmp_path}/run/a.c"} <= set(searched)


def test_one_located_file_leads_to_its_neighbours_in_later_sessions(finder, write):
    write("checkout/lib/b.c")
    finder().locate("/ci/job/src/a.c", write("checkout/src/a.c"))
    assert finder().find("/ci/job/lib/b.c", Build()).text == "checkout/lib/b.c"
    config_dir("source-paths.json").write_text("[1, ")
    assert finder().find("/ci/job/lib/b.c", Build()).text is None
    with pytest.raises(ProfileError, match="not a text file"):
        finder().locate("/ci/job/src/a.c", write("a.o", b"\0\1"))


def test_cargo_and_the_standard_library(finder, write, tmp_path, monkeypatch):
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "cargo"))
    monkeypatch.setenv("RUSTUP_HOME", str(tmp_path / "rustup"))
    write("cargo/registry/src/index-1/serde-1.0.1/src/de.rs", "serde", age=-HOUR)
    for recorded in (
        "cargo:i:serde-1.0.1:src/de.rs",
        "/ci/.cargo/registry/src/i/serde-1.0.1/src/de.rs",
    ):
        found = finder().find(recorded, Build())
        assert (found.text, found.doubt) == ("serde", None)
    checkout = f"git/checkouts/rayon-{'0' * 16}/abc1234/src/lib.rs"
    write(f"cargo/{checkout}", "rayon")
    assert finder().find(f"/ci/.cargo/{checkout}", Build()).text == "rayon"
    write("rustup/toolchains/a/lib/rustlib/src/rust/library/vendor/hb-0.1.2/src/raw.rs", "raw")
    assert finder().find("/rust/deps/hb-0.1.2/src/raw.rs", Build()).text == "raw"
    for name, commit in (("a", "f" * 40), ("b", COMMIT)):
        write(f"rustup/toolchains/{name}/lib/rustlib/src/rust/library/x.rs", name)
        write(f"rustup/toolchains/{name}/lib/rustlib/host/lib/liballoc-1.rlib", f"/rustc/{commit}/")
    for recorded in (
        f"/rustc/{COMMIT}/library/x.rs",
        f"git:github.com/rust-lang/rust:library/x.rs:{COMMIT}",
    ):
        found = finder().find(recorded, Build())
        assert (found.text, found.doubt) == ("b", None)
    assert finder().find(f"/rustc/{'e' * 40}/library/x.rs", Build()).doubt is Doubt.MAY_HAVE_CHANGED


def test_a_checksum_decides_whatever_the_dates_say(finder, write):
    build = Build(checksum=lambda: ("md5", hashlib.md5(b"old\n").hexdigest()))
    write("run/src/a.c", "new\n", age=HOUR)
    assert finder().find("/b/src/a.c", build).doubt is Doubt.CHANGED
    write("run/a.c", "old\r\n", age=-HOUR)
    found = finder().find("/b/src/a.c", build)
    assert (found.text, found.doubt) == ("old\r\n", None)


def test_dates(finder, write):
    def doubt(source_age, binary_age, **facts):
        source, binary = write("b/a.c", age=source_age), write("b/app", age=binary_age)
        facts = {"binary": binary, "recorded_at": time.time() - HOUR} | facts
        return finder().find(str(source), Build(recorded_path=str(binary), **facts)).doubt

    assert doubt(3 * HOUR, 2 * HOUR) is None
    assert doubt(2 * HOUR - 1, 2 * HOUR) is Doubt.MAY_HAVE_CHANGED, "edited after the build"
    assert doubt(-1, 0) is None, "a folder that was just copied"
    assert doubt(-60, 0) is Doubt.MAY_HAVE_CHANGED
    assert doubt(3 * HOUR, 0, binary=None, rebuilt=True) is Doubt.MAY_HAVE_CHANGED, "cp -p over it"


def test_kept_text_outlives_an_edit_and_doubted_text_is_never_kept(finder, write):
    old, rebuilt = Build(id="old"), Build(id="old", rebuilt=True, recorded_at=time.time() - HOUR)
    write("run/a.c", "old")
    assert finder().keep("a.c", old, finder().find("a.c", old))
    write("run/a.c", "new")
    found = finder().find("a.c", rebuilt)
    assert (found.text, found.is_kept, found.doubt) == ("old", True, None)
    assert finder().find("a.c", Build(id="new")).text == "new"
    assert finder(use_cache=False).find("a.c", rebuilt).doubt is Doubt.MAY_HAVE_CHANGED

    (entry,) = cache_dir("sources").iterdir()
    entry.write_bytes(entry.read_bytes()[:20])
    found = finder().find("a.c", rebuilt)
    assert (found.text, found.doubt) == ("new", Doubt.MAY_HAVE_CHANGED)
    assert not finder().keep("a.c", rebuilt, found)


def test_the_cache_stays_under_its_cap(finder, write, monkeypatch):
    monkeypatch.setattr(kept, "MAX_CACHE_BYTES", 5000)
    write("run/a.c", os.urandom(1000).hex())
    for build in (Build(id=str(n)) for n in range(10)):
        finder().keep("a.c", build, finder().find("a.c", build))
    finder().trim()
    assert 0 < sum(path.stat().st_size for path in cache_dir("sources").iterdir()) <= 5000


@pytest.mark.skipif(sys.platform == "win32", reason="needs named pipes")
def test_only_regular_text_files_of_a_sane_size_are_read(finder, write, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_BYTES", 100)
    os.mkfifo(tmp_path / "pipe.c")
    reasons = {
        tmp_path / "pipe.c": "not a regular file",
        tmp_path / "given": "not a regular file",
        write("big.c", "x" * 101): "larger than",
        write("binary.c", b"\x7fELF\0"): "not a text file",
        write("key.c", "-----BEGIN OPENSSH PRIVATE KEY-----\nmade up\n"): "private key",
    }
    for path, reason in reasons.items():
        found = finder().find(str(path), Build())
        assert found.text is None and reason in found.refused[0]
    for odd in ("", "/", "a\0b.c", "x" * 5000, "\ud800.c"):
        assert finder().find(odd, Build(id="1")).text is None


def test_lines_are_counted_as_compilers_count_them():
    assert text.split_lines(text.decode_source(b"\xef\xbb\xbfa\x0cb\r\nc\n\nd")) == [
        "a\fb",
        "c",
        "",
        "d",
    ]
    assert text.decode_source("é\n".encode("utf-16")) == text.decode_source(b"\xe9\n") == "é\n"


@pytest.mark.skipif(sys.platform == "win32", reason="needs executable bits")
def test_the_editor_gets_an_argument_list(write, tmp_path, monkeypatch):
    for name in ("PROFVIEWER_EDITOR", "VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    file = tmp_path / "a b; $(c) {line}.c"
    with pytest.raises(ProfileError, match="PROFVIEWER_EDITOR"):
        editor_command(file, 7)
    for name in ("code", "vim", "xterm"):
        write(f"bin/{name}").chmod(0o755)
    assert editor_command(file, 7) == [f"{tmp_path}/bin/code", "--goto", f"{file}:7"]
    monkeypatch.setenv("EDITOR", "vim")
    assert editor_command(file, 7) == ["xterm", "-e", f"{tmp_path}/bin/vim", "+7", str(file)]
    monkeypatch.setenv("PROFVIEWER_EDITOR", "code -l {line} '{file}'")
    assert editor_command(file, 7)[1:] == ["-l", "7", str(file)]
