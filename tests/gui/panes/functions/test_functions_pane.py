import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from profviewer.analysis.query import FuncKey
from profviewer.gui.panes.functions.pane import FunctionsPane
from tests.gui.pane_support import LEFT, selected_path, show_pane
from tests.gui.shell_support import CTRL, Key, press, settle
from tests.support import profile_from_stacks

TOTAL, SELF, NAME = 0, 2, 4  # the columns' places, which saved views also store
STACKS = ("main;sort;sort;cmp@libc 5", "main;sort 1", "main;draw;cmp@libc 1", "main;draw 3")


@pytest.fixture
def pane(qtbot):
    return show_pane(qtbot, FunctionsPane, profile_from_stacks(*STACKS))


def rows(table):
    model = table.model()
    return [
        " ".join(model.index(row, column).data() for column in (NAME, TOTAL, SELF))
        for row in range(model.rowCount())
    ]


def click_row(table, row, click=QTest.mouseClick):
    click(table.viewport(), LEFT, pos=table.visualRect(table.model().index(row, NAME)).center())
    settle()


def click_header(table, column):
    header = table.horizontalHeader()
    QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionPosition(column) + 20, 8))
    settle()


def group_by(pane, key):
    pane.grouping.setCurrentIndex(pane.grouping.findData(key))
    settle()


def test_it_opens_on_the_selection_with_its_callers(pane, qtmodeltester):
    assert rows(pane.table) == ["main 10 —", "cmp 6 6", "sort 6 1", "draw 4 3"]
    assert pane.table.currentIndex().data() == "cmp"
    assert (rows(pane.callers), rows(pane.callees)) == (["sort 5 5", "draw 1 1"], [])
    for table in (pane.table, pane.callers, pane.callees, pane.members):
        qtmodeltester.check(table.model())


def test_keys_select_and_transform(pane, qtbot):
    press(Key.Key_Down)
    assert selected_path(pane) == "sort"
    assert rows(pane.callers) == ["main 6 1", "sort 5 —"]
    assert rows(pane.callees) == ["cmp 5 5", "sort 5 —"]
    with qtbot.waitSignal(pane.controller.code_requested):
        press(Key.Key_Return)
    press("m")
    assert rows(pane.table) == ["main 10 1", "cmp 6 6", "draw 4 3"]


def test_following_a_caller_is_undone_by_back(pane):
    click_row(pane.callers, 1)
    assert pane.table.currentIndex().data() == "cmp"
    click_row(pane.callers, 1, QTest.mouseDClick)
    assert pane.table.currentIndex().data() == selected_path(pane) == "draw"
    pane.controller.back()
    settle()
    assert pane.table.currentIndex().data() == "cmp"


def test_sorting_keeps_the_selection_and_outlives_a_new_range(pane):
    click_header(pane.table, SELF)
    assert [row.split()[0] for row in rows(pane.table)] == ["cmp", "draw", "sort", "main"]
    click_header(pane.table, NAME)
    click_header(pane.table, NAME)
    pane.controller.update(range=(1, 4))
    settle()
    assert rows(pane.table) == ["sort 1 1", "main 5 —", "draw 4 3", "cmp 1 1"]
    assert pane.table.currentIndex().data() == "cmp"


def test_a_selection_made_while_hidden_is_shown_later(pane):
    pane.hide()
    pane.controller.select_function(FuncKey("draw"))
    settle()
    pane.show()
    settle()
    assert rows(pane.callers) == ["main 4 3"]


def test_a_group_lists_its_functions_and_collapses(pane):
    group_by(pane, "resource")
    assert rows(pane.table) == ["(none) 10 4", "libc 6 6"]
    click_row(pane.members, 0)
    assert selected_path(pane) == "draw"
    click_row(pane.table, 1)
    assert rows(pane.members) == ["cmp 6 6"]
    press("c", held=CTRL)
    assert QApplication.clipboard().text() == "libc"
    press("C")
    assert rows(pane.members) == ["libc 6 6"]


def test_collapsing_a_crate_makes_crates_resources(qtbot):
    profile = profile_from_stacks("app::main@x;core::sort@x;core::cmp@x 2", "app::main@x 1")
    pane = show_pane(qtbot, FunctionsPane, profile)
    group_by(pane, "crate")
    assert rows(pane.table) == ["app 3 1", "core 2 2"]
    click_row(pane.table, 1)
    menu = pane.show_menu(pane.table, QPoint())
    menu.actions()[0].trigger()
    menu.close()
    group_by(pane, "")
    assert rows(pane.table) == ["app::main 3 1", "core 2 2"]
    assert pane.controller.query.crates


def test_its_state_is_restored_and_junk_is_ignored(pane):
    for junk in ({"group": [], "order": [99, True]}, {"order": "x"}):
        pane.restore_state(junk)
    assert pane.save_state() == {"group": "", "order": [TOTAL, True]}
    pane.restore_state({"group": "resource", "order": [SELF, True]})
    settle()
    assert rows(pane.table) == ["libc 6 6", "(none) 10 4"]
