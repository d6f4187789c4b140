"""Settings, saved views and Save As. The files in tests/data/stored must open in every release."""

import json
import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialogButtonBox

from profviewer.analysis.query import FuncKey, Query, Transform
from profviewer.analysis.selection import Selection, locate
from profviewer.formats.read import read_profile
from profviewer.gui.profile.save_dialog import SaveDialog
from profviewer.gui.profile.saved_view import SavedView, recall, store
from profviewer.gui.settings.store import Settings, settings
from profviewer.gui.shell.files import recent_files
from profviewer.gui.widgets.theme import theme
from profviewer.system.paths import config_dir
from profviewer.workspace.filters import find_functions
from tests.gui.shell_support import ALT, CTRL, Key, activate, lines, press, selected, settle
from tests.support import DEMOS, recording
from tests.workspace.code.sessions import open_file

STORED = Path(__file__).parents[2] / "data" / "stored"
PARSE = FuncKey("parse", "app", "src/parse.c", 12, None)
VIEW_1 = SavedView(
    Query(
        threads=(0, 2),
        weight="cpu",
        zooms=((1.0, 9.0),),
        range=(2.0, 3.5),
        fold_inlines=True,
        transforms=(
            Transform("focus-subtree", (FuncKey("main"), PARSE)),
            Transform("collapse-resource", text="libc.so.6", only="native"),
        ),
        idle=False,
        only="native",
        search="le.",
        regex=True,
        invert=True,
    ),
    Selection((PARSE,), inverted=True),
    "flame",
    {"timeline": {"height": 120}},
)


def put_settings(content):
    config_dir().mkdir(parents=True)
    config_dir("settings.json").write_bytes(content)


def test_settings_of_version_1_still_apply(new_window, folded):
    put_settings((STORED / "settings-1.json").read_bytes())
    page = new_window(folded()).current_tab().page
    assert theme().dark and not page.sidebar.isVisible()
    assert recent_files()[1] == Path("/home/ada/before.json.gz")
    assert page.views.pane.tree.rows.columnWidth(0) == 140


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b'{"version": 1, "values": {"appear',
        b"\xff\xfe\x00",
        b"[" * 100_000,
        b'{"version": 1, "values": []}',
        b'{"version": 1, "values": {"window.geometry": "AAAA\\ud800", '
        b'"files.recent": [1, "\\u0000"],'
        b'"appearance.text_step": 99999, "appearance.theme": 3, "profile.split_code": [-1, 1e99],'
        b'"tree.widths": {"%": "wide", "Self (samples)": 99999999999}}}',
    ],
    ids=["empty", "cut off", "binary", "nested", "other shape", "wrong values"],
)
def test_damaged_settings_do_not_stop_the_start(new_window, folded, content):
    put_settings(content)
    assert new_window().start_page.isVisible()
    assert selected(new_window(folded()).current_tab().page.views.pane.tree) == "lex"


def test_saving_keeps_what_another_window_or_release_stored(tmp_path):
    path = tmp_path / "settings.json"
    ours = Settings(path)
    path.write_text('{"version": 7, "values": {"future": [1]}}')
    ours.set("mine", True)
    ours.save()
    assert json.loads(path.read_text()) == {"version": 7, "values": {"future": [1], "mine": True}}


def test_view_of_version_1_still_opens(tmp_path):
    assert recall(STORED / "view-1.json", 3) == VIEW_1
    assert recall(STORED / "view-1.json", 2) is None  # it names a thread that is not there
    store(tmp_path / "view.json", VIEW_1)
    assert recall(tmp_path / "view.json", 3) == VIEW_1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"cpu"', '"mass"'),
        ('"focus-subtree"', '"blur"'),
        ("3.5", "null"),
        ('"main"', "[]"),
        ("{", ""),
    ],
)
def test_damaged_view_is_passed_over(tmp_path, old, new):
    (tmp_path / "view.json").write_text((STORED / "view-1.json").read_text().replace(old, new, 1))
    assert recall(tmp_path / "view.json", 3) is None


def test_file_reopens_where_it_was_left_until_it_is_recorded_again(new_window, folded, qtbot):
    path = folded()
    window = new_window(path)
    press("m", Key.Key_End, Key.Key_Right, Key.Key_Right)
    press("3", held=ALT)
    press("b", held=CTRL)
    window.close()
    settings().save()
    assert Settings(config_dir("settings.json")).get("profile.sidebar", True) is False
    qtbot.waitUntil(lambda: any(config_dir("views").glob("*.json")))
    page = new_window(path).current_tab().page
    assert (page.views.name, page.controller.selection.func.name) == ("flame", "fill")
    press("1", held=ALT)
    assert lines(page.views.pane.tree)[1] == "  parse 7 7"
    page.reset_view()
    settle()
    assert selected(page.views.pane.tree) == "lex"
    page = new_window(folded(text="main;lex 100\n")).current_tab().page
    assert (page.views.name, page.controller.query.transforms) == ("tree", ())


def save(dialog, path):
    dialog.path.setText(str(path))
    QTest.mouseClick(dialog.buttons.button(QDialogButtonBox.Save), Qt.MouseButton.LeftButton)
    settle()


def test_save_as_lists_the_source_and_never_writes_over_the_input(new_window, tmp_path):
    path = Path(shutil.copytree(DEMOS / "native/a", tmp_path / "a"), "run1.json.gz")
    original, window = path.read_bytes(), new_window(path)
    press("s", held=CTRL)
    dialog = window.findChild(SaveDialog)
    (tmp_path / "link.json.gz").symlink_to(path)
    for same in (path, tmp_path / "link.json.gz"):
        save(dialog, same)
        assert "never changed" in dialog.status.text()
    assert not dialog.notice.isVisible()
    dialog.pack.click()
    settle()
    assert dialog.notice.isVisible() and "includes source" in dialog.notice.text()
    listed = [dialog.files.item(at).text() for at in range(dialog.files.count())]
    assert str(path.parent / "src/geom.cpp") in listed
    save(dialog, tmp_path / "packed.jslb")
    assert path.read_bytes() == original
    packed = read_profile(tmp_path / "packed.jslb")
    assert (path.parent / "src/geom.cpp").read_text() in packed.strings
    activate(window)
    press("s", held=CTRL)
    dialog, size = window.findChild(SaveDialog), (tmp_path / "packed.jslb").stat().st_size
    save(dialog, tmp_path / "packed.jslb")
    assert "exists" in dialog.status.text() and (tmp_path / "packed.jslb").stat().st_size == size
    save(dialog, tmp_path / "packed.jslb")
    assert not read_profile(tmp_path / "packed.jslb").packed


@pytest.mark.parametrize(
    ("stored", "path", "name", "samples"),
    [
        ("jvm", "runtimes/jvm/a.json.gz", "Work.countOdd(int[], int)", 146),
        ("dotnet", "runtimes/dotnet/a.json.gz", "Work::CountOdd(int32[],int32)", 145),
        ("julia", "runtimes/julia/a.json.gz", "count_odd", 100),
        ("ruby", "runtimes/ruby/a.json.gz", "block (2 levels) in count_odd", 68),
        ("bun", "runtimes/bun/a.json.gz", "countOdd", 225),
        ("wasm", "runtimes/node-wasm/b.json.gz", "count_odd", 284),
        ("minified", "source-maps/node-ts/a.cpuprofile", "checksum", 2677),
    ],
)
def test_a_view_finds_a_function_that_has_since_been_renamed(stored, path, name, samples):
    """The release stored each, focused on one function, and counted these samples there."""
    session = open_file(recording(path))
    saved = recall(STORED / f"release-0.1.0-runtimes/{stored}.json", len(session.profile.threads))
    view = session.view(saved.query)
    func = view.tree.nodes.func.item(locate(view, saved.selection))
    assert view.profile.func_name(func) == name != saved.selection.func.name
    total = view.functions.by_self().self.sum()
    # The release kept Bun's tiers apart, and left half of Ruby's code at bare addresses.
    assert samples <= total <= 2.1 * samples if stored in ("bun", "ruby") else total == samples
    if stored != "minified":
        assert find_functions(session.engine, saved.selection.func.name) == [func]
