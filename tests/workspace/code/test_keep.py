import os
import shutil
import time

from profviewer.formats.write import write_profile
from profviewer.model.profile import Lib
from profviewer.system.paths import cache_dir
from profviewer.workspace.code.keep import pack
from profviewer.workspace.opening import keep_session
from profviewer.workspace.session import Session
from tests.support import DEMOS
from tests.symbols.helpers import bare_profile, run
from tests.workspace.code.sessions import JIT, NATIVE, assembly_of, copy_build, open_file, source_of
from tests.workspace.code.test_listings import script_session

OLD_TEXT = (DEMOS / "native/a/src/geom.cpp").read_text().splitlines()


def code_of(session, name):
    source, assembly = source_of(session, name), assembly_of(session, name)[0]
    callees = {row: callee.name for row, callee in assembly.code.callees.items()}
    weights = source.total.tolist(), assembly.total.tolist()
    return (
        source.lines,
        source.warning,
        assembly.code.instructions,
        assembly.code.chains,
        callees,
        weights,
    )


def test_after_a_rebuild_the_old_profile_shows_its_own_code(tmp_path):
    path = copy_build("a", tmp_path / "app")
    session = open_file(path)
    before = code_of(session, "Grid::neighbours")
    assert before[:2] == (OLD_TEXT, None)
    keep_session(session)
    copy_build("b", path.parent)
    for _ in range(2):
        session = open_file(path)
        assert code_of(session, "Grid::neighbours") == before
        keep_session(session)


def test_new_source_is_warned_of_and_never_kept_under_the_old_id(tmp_path):
    path = copy_build("a", tmp_path / "app")
    write_profile(open_file(path).profile, named := path.with_name("named.json"))
    copy_build("b", path.parent)
    for _ in range(2):
        session = open_file(named)
        assert "may have changed" in source_of(session, "Grid::neighbours").warning
        assert "rebuilt" in assembly_of(session, "Grid::neighbours")[0].code.problem.title
        keep_session(session)
    assert not cache_dir("sources").exists()


def test_the_compilers_checksum_notices_an_edit_that_keeps_its_date(tmp_path):
    source = tmp_path / "a.c"
    build_id = "0123456789abcdef" * 2 + "01234567"
    source.write_text("int f(int a) {\n  return a * 3;\n}\n")
    run(
        f"clang -g -gdwarf-5 -shared -Wl,--build-id=0x{build_id} a.c -o a.so",
        tmp_path,
    )
    address = next(
        int(x.split()[0], 16) for x in run("nm a.so", tmp_path).splitlines() if x.endswith(" f")
    )
    lib = Lib("a.so", str(tmp_path / "a.so"), code_id=build_id)
    session = Session(bare_profile(lib, [address]))
    session.symbolicate()
    os.utime(source, (time.time() + 3600,) * 2)
    assert source_of(session, "f").warning is None
    source.write_text("\n" + source.read_text())
    os.utime(source, (0, 0))
    assert "a.c has changed" in source_of(session, "f").warning
    assert "checksum" in pack(session).skipped[0]


def test_a_packed_profile_needs_nothing_else(tmp_path):
    for path, name, file in (
        (NATIVE, "Grid::neighbours", NATIVE.parent / "src/geom.cpp"),
        (JIT, "mandelbrot", JIT.parents[1] / "hot.js"),
    ):
        session = open_file(path, use_cache=False)
        packed = pack(session)
        write_profile(packed.profile, tmp_path / "packed.json")
        assert code_of(open_file(tmp_path / "packed.json"), name) == code_of(session, name)
        assert str(file) in packed.source_files


def test_a_doubt_travels_with_packed_text(tmp_path):
    path = copy_build("a", tmp_path / "app")
    os.utime(path.parent / "src/geom.cpp", (time.time() + 3600,) * 2)
    write_profile(pack(open_file(path)).profile, tmp_path / "packed.json")
    shutil.rmtree(path.parent)
    listing = source_of(open_file(tmp_path / "packed.json"), "Grid::neighbours")
    assert listing.lines == OLD_TEXT and "may have changed" in listing.warning


def test_what_is_no_source_file_is_listed_and_left_out(tmp_path):
    (tmp_path / ".ssh").mkdir()
    contents = {
        "token": "made-up secret\n\n",
        "settings.json": "made-up secret\n\n",
        ".ssh/notes.c": "made-up secret\n\n",
        "key.c": "-----BEGIN RSA PRIVATE KEY-----\nmade-up secret\n",
    }
    for name, content in contents.items():
        (tmp_path / name).write_text(content)
    (tmp_path / "link.c").symlink_to(tmp_path / "token")
    for name in (*contents, "link.c"):
        packed = pack(script_session(tmp_path / name))
        assert not any("secret" in text for text in packed.profile.strings)
        assert packed.source_files == ()
        assert packed.skipped[0].startswith(f"{(tmp_path / name).resolve()}: ")
