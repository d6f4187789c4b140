import gc
import gzip
import os
import threading
import weakref
import zipfile

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QTextBrowser, QWidget

from profviewer.formats.options import ReadOptions
from profviewer.formats.write import write_profile
from profviewer.gui.page.page import Page
from profviewer.gui.profile import tab as tab_module
from profviewer.gui.shell.files import launch_for_drop
from profviewer.gui.shell.palette import Palette
from profviewer.gui.shell.start_page import Card
from profviewer.gui.shell.titles import distinct_names
from profviewer.gui.start.launch import Launch
from profviewer.gui.start.request import Request
from profviewer.gui.widgets.appearance import appearance
from profviewer.gui.widgets.theme import theme
from profviewer.workspace.options import OpenOptions
from tests.gui.shell_support import ALT, CTRL, SHIFT, Key, activate, lines, press, selected, settle
from tests.support import DEMOS, profile_from_stacks

LEFT = Qt.MouseButton.LeftButton
NATIVE = DEMOS / "native/a/run1.json.gz"


def tree_of(window):
    return window.current_tab().page.views.panes["tree"].tree


def click(widget):
    QTest.mouseClick(widget, LEFT)
    settle()


def card(window, title):
    return next(c for c in window.findChildren(Card) if c.accessibleName() == title)


def test_demo_opens_on_the_hot_function_with_its_code_and_the_tree_focused(new_window):
    window = new_window()
    click(card(window, "Native program"))
    page = window.current_tab().page
    assert window.windowTitle().startswith("run1.json.gz")
    assert "pair_energy" in selected(tree_of(window))
    assert page.code.assembly.isVisible() and page.code.assembly.table.model().rowCount() > 20
    assert page.code.assembly.width() > page.code.source.width() > 400
    assert QApplication.focusWidget() is tree_of(window).rows
    assert page.status.counts.text() == "1,306 samples · 1 ms · 6 threads"
    assert page.status.symbols.text().endswith("/4 libraries")


def test_everything_that_takes_the_focus_has_a_name_and_f6_visits_each_pane(new_window):
    window = new_window(NATIVE)
    page = window.current_tab().page
    visited = []
    for _ in range(4):
        press(Key.Key_F6)
        panes = (page.views, page.sidebar, page.code, page.timeline)
        visited += [pane for pane in panes if pane.isAncestorOf(QApplication.focusWidget())]
    assert {page.views, page.code, page.timeline} <= set(visited)
    for number, name in enumerate(page.views.offered(), 1):
        press(str(number), held=ALT)
        assert page.views.name == name
        nameless = [
            widget
            for widget in window.findChildren(QWidget)
            if widget.isVisible()
            and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
            and not widget.focusProxy()
            and not widget.accessibleName()
            and not (isinstance(widget, QAbstractButton) and len(widget.text()) > 2)
        ]
        assert nameless == []


def test_search_invert_undo_and_escape_by_keyboard(new_window, folded):
    window = new_window(folded())
    page, tree = window.current_tab().page, tree_of(window)
    press("/", *"fil", Key.Key_Return)
    assert lines(tree)[0] == "main 3 —"
    assert page.status.counts.text().startswith("3 of 10 samples")
    assert not page.controller.query.invert  # the i was typed into the field
    press("i")
    assert lines(tree)[0] == "fill 3 3" and page.filter_bar.switches["invert"].isChecked()
    press("z", "z", held=CTRL)
    assert (lines(tree)[0], page.filter_bar.search.text()) == ("main 10 —", "")
    press(Key.Key_Right, held=ALT)
    assert page.filter_bar.search.text() == "fil"
    page.controller.update(range=(0, 1))
    press(Key.Key_Escape)
    assert (page.controller.query.search, page.controller.query.range) == ("", (0, 1))
    press(Key.Key_Escape)
    assert page.controller.query.range is None


def test_side_buttons_walk_the_history_over_any_pane(new_window, folded):
    window = new_window(folded())
    press("i")
    for button, inverted in ((Qt.BackButton, False), (Qt.ForwardButton, True)):
        QTest.mouseClick(window.windowHandle(), button, pos=window.rect().center())
        assert window.current_tab().page.controller.query.invert == inverted


def test_selecting_a_function_of_another_thread_selects_that_thread(new_window, tmp_path):
    profile = profile_from_stacks(threads={"main": ["a 9"], "io": ["b;read 2"], "gc": ["c 1"]})
    write_profile(profile, tmp_path / "p.json")
    window = new_window(tmp_path / "p.json")
    window.current_tab().select_function("rea")
    settle()
    assert (lines(tree_of(window)), selected(tree_of(window))) == (["b 2 —", "  read 2 2"], "read")


def test_sample_type_is_chosen_from_the_palette(new_window, folded):
    sample = "app 7 [000] 1.00{}: 1 {}:\n\t 1000 {} (/bin/app)\n\n"
    events = [(1, "cycles", "spin"), (2, "cycles", "spin"), (3, "page-faults", "touch")]
    window = new_window(folded("perf.txt", "".join(sample.format(*each) for each in events)))
    assert selected(tree_of(window)) == "spin"
    next(
        action for _, action in window.menus.commands() if action.text() == "page-faults"
    ).trigger()
    settle()
    assert selected(tree_of(window)) == "touch"


def test_half_typed_regular_expression_keeps_the_last_result(new_window, folded):
    window = new_window(folded())
    bar = window.current_tab().page.filter_bar
    click(bar.regex)
    press("/", *"^(lex")
    assert "Not a regular expression" in bar.problem.text()
    assert lines(tree_of(window))[0] == "main 10 —"
    press(*"|fill)")
    assert (lines(tree_of(window))[0], bar.problem.text()) == ("main 9 —", "")


def test_breadcrumbs_lead_back(new_window, folded):
    window = new_window(folded())
    crumbs = window.current_tab().page.breadcrumbs
    assert not crumbs.isVisible()
    press(Key.Key_Up, "f", Key.Key_Down, "m")
    assert [c.text() for c in crumbs.crumbs] == ["Complete profile", "Focus: parse", "Merge: lex"]
    assert lines(tree_of(window)) == ["parse 7 7"]
    click(crumbs.crumbs[1])
    assert lines(tree_of(window)) == ["parse 7 1", "  lex 6 6"]
    click(crumbs.crumbs[0])
    assert not crumbs.isVisible()


def test_palette_runs_a_command_and_the_sheet_lists_keys(new_window, folded):
    window = new_window(folded())
    press("p", held=CTRL | SHIFT)
    palette = window.findChild(Palette)
    QTest.keyClicks(palette.field, "merge func")
    QTest.keyClick(palette.field, Key.Key_Return)
    settle()
    assert lines(tree_of(window))[1] == "  parse 7 7"
    activate(window)
    press("?")
    assert "Collapse recursion" in window.findChild(QTextBrowser).toPlainText()


def test_theme_follows_the_system_until_overridden_and_text_grows(new_window, folded):
    window = new_window(folded())
    hints, rows = QApplication.styleHints(), tree_of(window).rows
    hints.colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    settle()
    assert theme().dark
    assert rows.grab().toImage().pixelColor(5, rows.height() - 5) == theme().base
    appearance().choose_theme("light")
    hints.colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert not theme().dark
    height = rows.row_height
    press("=", "=", "=", held=CTRL)
    assert rows.row_height > height
    press("0", held=CTRL)
    assert rows.row_height == height


@pytest.mark.parametrize(
    ("content", "title", "fault"),
    [
        (gzip.compress(b'{"<b>users</b>": []}'), "is not a profile", "not a profile"),
        (NATIVE.read_bytes()[:2000], "could not be opened", "data.json.gz"),
        (b"", "could not be opened", "empty"),
    ],
    ids=["other JSON", "truncated", "empty"],
)
def test_bad_file_is_explained_and_can_be_tried_again(new_window, tmp_path, content, title, fault):
    path = tmp_path / "data.json.gz"
    path.write_bytes(content)
    window = new_window(path)
    failure = window.current_tab().body
    assert failure.title.text() == f"data.json.gz {title}"
    click(failure.buttons[2])
    assert fault in QApplication.clipboard().text()
    path.write_text("main;work 2\n")
    click(failure.buttons[1])
    assert lines(tree_of(window)) == ["main 2 —", "  work 2 2"]


def test_cancel_stops_the_load_and_closes_the_tab(new_window, tmp_path, qtbot):
    class Endless:
        cancelled = threading.Event()

        def result(self, progress):
            while True:
                progress("Reading slowly", 0.5)
                self.cancelled.wait(0.01)

        def cancel(self):
            self.cancelled.set()

    window = new_window()
    window.add_file(Request(tmp_path / "big.json", OpenOptions(ReadOptions()), None, Endless()))
    qtbot.waitUntil(lambda: hasattr(window.current_tab().body, "phase"))
    loading = window.current_tab().body
    qtbot.waitUntil(lambda: loading.phase.text() == "Reading slowly")
    click(loading.buttons[0])
    assert Endless.cancelled.is_set() and window.current_tab() is window.start_page


def test_zip_asks_which_profile(new_window, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "runs.zip", "w") as archive:
        archive.writestr("a.folded", "first 1\n")
        archive.writestr("b.folded", "second 2\n")
    window = new_window(path)
    press(Key.Key_Down, Key.Key_Return)
    assert lines(tree_of(window)) == ["second 2 2"]


def test_tabs_open_switch_close_and_let_go_of_their_profile(new_window, folded, monkeypatch):
    old, new = folded("old/p.folded"), folded("new/p.folded", "other 1\n")
    window = new_window(old)
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(new), str(old)], ""))
    press("o", held=CTRL)
    assert [window.tab_bar.tabText(at) for at in (0, 1)] == ["p.folded (old)", "p.folded (new)"]
    press("2", held=CTRL)
    assert lines(tree_of(window)) == ["other 1 1"]
    stacks = weakref.ref(window.current_tab().page.controller.session.profile.stacks)
    assert "Invert\ti" in [action.text() for _, action in window.menus.commands()]
    press("w", held=CTRL)
    gc.collect()
    assert stacks() is None
    assert window.windowTitle() == "p.folded — profviewer"
    press("w", held=CTRL)
    assert card(window, "p.folded").accessibleDescription() == str(new.parent)


def test_dropping_one_file_opens_it_and_two_compare(new_window, folded):
    old, new = folded("z.folded"), folded("a.folded")
    os.utime(old, (1, 1))
    assert launch_for_drop([new, old]).base == (old,)
    window = new_window()
    for paths in ([old], [new, old]):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        event = QDropEvent(QPointF(), Qt.CopyAction | Qt.MoveAction, data, LEFT, SHIFT)
        window.dropEvent(event)
        assert event.dropAction() == Qt.CopyAction
        settle()
    assert [type(tab).__name__ for tab in window.tabs] == ["FileTab", "CompareTab"]
    assert window.current_tab().error is None


def test_changed_file_is_offered_and_keeps_its_transforms(new_window, folded, qtbot, monkeypatch):
    monkeypatch.setattr(tab_module, "_WATCH_MS", 50)
    window = new_window(folded())
    press("m")
    folded(text="main;parse;lex 20\nmain;draw 1\n")
    banner = window.current_tab().banner
    qtbot.waitUntil(banner.isVisible)
    click(banner.buttons[0])
    assert lines(tree_of(window))[:2] == ["main 21 —", "  parse 20 20"]


def test_information_shows_the_files_text_as_text(new_window, folded):
    window = new_window(folded("<b>x.folded"))
    press("i", held=CTRL)
    text = window.findChild(QTextBrowser).toPlainText()
    assert "<b>x.folded" in text and "collapsed" in text


def test_namesakes_gain_as_many_folders_as_they_need(tmp_path):
    paths = [tmp_path / name for name in ("a/out/p.json", "b/out/p.json", "c/p.json", "q.json")]
    assert distinct_names(paths) == ["p.json (a/out)", "p.json (b/out)", "p.json (c)", "q.json"]


def test_the_selected_row_is_in_sight_after_a_visit_to_the_markers(new_window, folded):
    window = new_window(folded(text=";".join(f"f{depth}" for depth in range(80)) + " 5\n"))
    rows = tree_of(window).rows
    for keys, held in (((Key.Key_5, Key.Key_1), ALT), ((Key.Key_J, Key.Key_J), CTRL)):
        press(*keys, held=held)
        assert 0 <= rows.currentIndex().row() - rows.verticalScrollBar().value() < rows.page


def test_a_big_file_gets_its_tree_and_symbols_after_its_first_picture(
    new_window, monkeypatch, qtbot
):
    monkeypatch.setattr(tab_module, "BIG_BYTES", 1)
    page = new_window(NATIVE).page
    assert page.is_big
    qtbot.waitUntil(lambda: page.controller.symbolicated, timeout=20_000)
    settle()
    assert "pair_energy" in selected(page.pane.tree)


@pytest.mark.parametrize("comparing", [False, True])
def test_a_tab_can_be_closed_while_its_page_is_being_built(
    new_window, folded, monkeypatch, qtbot, comparing
):
    window, build, sessions = new_window(), Page.build, []

    def endless(page):
        sessions.append(weakref.ref(page.controller.session))
        yield next(build(page))
        while True:
            yield

    monkeypatch.setattr(Page, "build", endless)
    window.open(Launch(base=(folded(),), new=(folded(),)) if comparing else Launch((folded(),)))
    qtbot.waitUntil(lambda: bool(sessions), timeout=20_000)
    window.close_tab(0)
    settle()
    assert window.current_tab() is window.start_page
    # The window frees a closed tab's profile by itself, once its threads have ended.
    qtbot.waitUntil(lambda: sessions[0]() is None, timeout=20_000)
