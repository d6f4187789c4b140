import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog

from profviewer.formats.read import read_profile
from profviewer.gui.panes.tree.content import TreeContent, content_of, origin
from profviewer.gui.panes.tree.outline import FIRST_PAGE, ROW_BUDGET, Outline, OutlineState
from profviewer.gui.panes.tree.pane import TreePane
from profviewer.gui.panes.tree.view import TreeView
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.table.numbers import number_column
from profviewer.workspace.session import Session
from tests.gui.shell_support import (
    ALT,
    CTRL,
    Key,
    lines,
    press,
    selected,
    settle,
    show_pane,
)
from tests.support import DEMOS, profile_from_stacks, recording

STACKS = ("main;parse@app;lex@app 6", "main;parse@app 1", "main;draw;fill;blit 3", "main;idle 2")
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def show(qtbot):
    def make(*stacks, session=None):
        session = session or Session(profile_from_stacks(*(stacks or STACKS)))
        controller = Controller(session)
        pane = TreePane(controller)
        controller.setParent(pane)
        return show_pane(qtbot, controller, pane, (800, 400))

    return make


def click(tree, row, held=Qt.KeyboardModifier.NoModifier, offset=0):
    QTest.mouseClick(
        tree.rows.viewport(), LEFT, held, tree.rows.arrow_point(row) + QPoint(offset, 0)
    )
    settle()


def test_opens_on_the_path_of_the_hottest_function(show):
    tree = show().tree
    assert lines(tree) == ["main 12 —", "  parse 7 1", "    lex 6 6", "  draw 3 —", "  idle 2 2"]
    assert selected(tree) == "lex"
    assert tree.model.index(1, 1).data() == "58.3%"
    assert "Total: 7 of 12 samples (58.3%)" in tree.model.index(1, 3).data(Qt.ToolTipRole)


def test_model_passes_qts_tester_through_every_change(show, qtmodeltester):
    from PySide6.QtTest import QAbstractItemModelTester

    pane = show()
    qtmodeltester.check(pane.tree.model)
    mode = QAbstractItemModelTester.FailureReportingMode.Fatal
    QAbstractItemModelTester(pane.tree.model, mode, pane)
    press(Key.Key_Home, "*", Key.Key_Left, Key.Key_Right, Key.Key_Down, "m")
    pane.tree.rows.sort_by(2)
    pane.controller.update(invert=True)
    settle()
    assert [line for line in lines(pane.tree) if line[0] != " "][:2] == ["lex 6 6", "blit 3 3"]


def test_arrow_keys_walk_open_and_close(show):
    pane = show()
    steps = [
        (Key.Key_Left, "parse", 5),
        (Key.Key_Left, "parse", 4),
        (Key.Key_Down, "draw", 4),
        (Key.Key_Right, "draw", 5),
        (Key.Key_Right, "fill", 5),
        (Key.Key_End, "idle", 5),
        (Key.Key_PageUp, "main", 5),
        ("*", "main", 7),
        ("z", "main", 7),
    ]
    for key, name, rows in steps:
        press(key)
        assert (selected(pane.tree), len(lines(pane.tree))) == (name, rows)
        assert pane.controller.selection.func.name == name


def test_mouse_opens_selects_and_asks_for_code(show, qtbot):
    pane = show()
    click(pane.tree, 3, ALT)
    assert lines(pane.tree)[3:6] == ["  draw 3 —", "    fill 3 —", "      blit 3 3"]
    click(pane.tree, 1)
    assert selected(pane.tree) == "parse"  # closing it hid the selection
    click(pane.tree, 3, offset=40)
    assert pane.controller.selection.func.name == "fill"
    with qtbot.waitSignal(pane.controller.code_requested):
        point = pane.tree.rows.arrow_point(3) + QPoint(40, 0)
        QTest.mouseDClick(pane.tree.rows.viewport(), LEFT, pos=point)


def test_clicking_a_header_sorts_siblings(show):
    tree = show().tree
    header = tree.rows.horizontalHeader()

    def sort(section):
        point = QPoint(header.sectionViewportPosition(section) + 20, 5)
        QTest.mouseClick(header.viewport(), LEFT, pos=point)
        return [line.split()[0] for line in lines(tree)[1:]]

    assert sort(2) == ["idle", "parse", "lex", "draw"]
    assert sort(3) == ["draw", "idle", "parse", "lex"]
    assert sort(3) == ["parse", "lex", "idle", "draw"]
    assert selected(tree) == "lex"


def test_selection_and_expansion_survive_range_transform_and_inversion(show):
    pane = show()
    press(Key.Key_Down, "*", Key.Key_Down)
    before = lines(pane.tree)
    for change in ({"range": (0, 2)}, {"invert": True}, {"search": "lex"}):
        pane.controller.update(**change)
        settle()
        assert lines(pane.tree) != before
        pane.controller.back()
        settle()
        assert (lines(pane.tree), selected(pane.tree)) == (before, "fill")
    press(Key.Key_Up, "m")
    assert lines(pane.tree)[1:5] == ["  parse 7 1", "    lex 6 6", "  fill 3 —", "    blit 3 3"]
    pane.controller.back()
    settle()
    assert lines(pane.tree) == before


def test_collapsed_resource_takes_over_selection_and_expansion(show):
    pane = show("main;a@lib;b@lib 5", "main;a@lib;b@lib;callback;leaf 2")
    press(Key.Key_Home, "*", Key.Key_Down, Key.Key_Down, "C")
    assert lines(pane.tree) == ["main 7 —", "  lib 7 5", "    callback 2 —", "      leaf 2 2"]
    assert pane.controller.selection.func.name == selected(pane.tree) == "lib"
    pane.controller.back()
    settle()
    assert selected(pane.tree) == "b"


def test_hottest_function_stands_in_for_a_selection_that_is_gone(show):
    pane = show("a;b 5", "c;d 2")
    press("d")
    assert selected(pane.tree) == "d"


def test_search_opens_its_heaviest_match_until_it_is_cleared(show):
    pane = show(*STACKS, "main;parse@app;blit 1")
    before = lines(pane.tree)
    pane.controller.update(search="blit")
    settle()
    assert lines(pane.tree)[:4] == ["main 4 —", "  draw 3 —", "    fill 3 —", "      blit 3 3"]
    pane.controller.update(search="")
    settle()
    assert lines(pane.tree) == before


def test_what_the_user_opened_survives_symbolication(show):
    path = DEMOS / "native/a/run1.json.gz"
    pane = show(session=Session(read_profile(path), path))
    press(Key.Key_Home, "*")
    assert all(line.split()[0].startswith("0x") for line in lines(pane.tree))
    pane.controller.symbolicate()
    settle()
    assert pane.tree.rows.currentIndex().row() == 0
    assert any("geom::path_length" in line for line in lines(pane.tree))


@pytest.mark.parametrize(
    ("key", "kind", "subject"),
    [
        ("f", "focus-function", "parse"),
        ("F", "focus-subtree", "parse"),
        ("S", "focus-self", "parse"),
        ("g", "focus-category", "Other"),
        ("m", "merge-function", "parse"),
        ("M", "merge-call-node", "parse"),
        ("d", "drop-function", "parse"),
        ("c", "collapse-function-subtree", "parse"),
        ("C", "collapse-resource", "app"),
        ("r", "collapse-recursion", "parse"),
        ("R", "collapse-direct-recursion", "parse"),
    ],
)
def test_key_and_menu_make_the_same_transform(show, key, kind, subject):
    pane = show()
    press(Key.Key_Up, key)
    (typed,) = pane.controller.query.transforms
    assert (typed.kind, typed.subject) == (kind, subject)
    pane.controller.back()
    settle()
    menu = pane.menu.popup(QPoint())
    next(action for action in menu.actions() if action.text().endswith(f"\t{key}")).trigger()
    menu.close()
    assert pane.controller.query.transforms == (typed,)


def test_inverted_subtree_and_marker_transforms(show):
    pane = show()
    pane.controller.update(invert=True)
    settle()
    press(Key.Key_Right, Key.Key_Right, "M", "F")
    assert lines(pane.tree)[0] == "parse 6 6"
    press("t")
    dialog = pane.findChild(QInputDialog)
    dialog.setTextValue("Paint")
    dialog.accept()
    kinds = [(each.kind, each.subject) for each in pane.controller.query.transforms]
    assert kinds == [("focus-subtree-inverted", "parse"), ("filter-samples", "Paint")]


def test_copies_full_names_and_subtrees(show):
    name = "std::sort<" + "Iterator<int>, " * 5 + "<b>Less</b>>(int, int)"
    pane = show(f"main;{name};leaf 2")
    press(Key.Key_Up)
    press("c", held=CTRL)
    assert QApplication.clipboard().text() == name
    assert "&lt;b&gt;Less" in pane.tree.rows.currentIndex().data(Qt.ToolTipRole)
    next(c for c in pane.menu.commands() if c.title == "Copy Subtree as Text").run()
    settle()
    copied = QApplication.clipboard().text()
    assert name in copied and "leaf" in copied and "main" not in copied


def test_wide_node_lists_a_page_and_the_selection(show):
    pane = show(*(f"main;f{at} {3000 - at}" for at in range(3000)))
    assert lines(pane.tree)[-1] == f"  {3000 - FIRST_PAGE:,} more…"
    pane.controller.select_function(pane.controller.view.funcs.key(3000))
    settle()
    assert lines(pane.tree)[-2:] == ["  f2999 1 1", f"  {2999 - FIRST_PAGE:,} more…"]
    press(Key.Key_End, Key.Key_Return)
    assert lines(pane.tree)[-1] == f"  {2999 - 10 * FIRST_PAGE:,} more…"


def test_expand_all_keeps_to_its_budget_and_prefers_heavy_nodes(show):
    pane = show(*(f"main;a{a};b{b} {a + 1}" for a in range(100) for b in range(100)))
    press(Key.Key_Home, "*")
    shown = lines(pane.tree)
    assert ROW_BUDGET - 200 < len(shown) <= ROW_BUDGET + 1
    assert shown[1:3] == ["  a99 10,000 —", "    b0 100 100"]
    assert shown[-1] == "  a0 100 —"


def test_deep_stack_scrolls_names_but_not_numbers(show):
    pane = show(";".join(f"f{at % 7}" for at in range(20_000)) + " 1")
    rows = pane.tree.rows
    assert rows.currentIndex().row() == 19_999
    for key, row in ((Key.Key_Up, 19_998), (Key.Key_Home, 0)):
        press(key)
        assert rows.viewport().rect().contains(rows.arrow_point(row))
        assert rows.arrow_point(row).x() > rows.columnViewportPosition(3)
        assert rows.columnViewportPosition(0) == 0


def test_empty_tree_blames_the_filter_and_gets_the_focus_back(show):
    pane = show()
    pane.controller.update(search="nothing")
    settle()
    assert pane.notice.isVisible() and "nothing" in pane.notice.title.text()
    QTest.mouseClick(pane.notice.buttons[0], LEFT)
    settle()
    press(Key.Key_Up)
    assert selected(pane.tree) == "parse"


def test_linked_views_need_no_controller(qtbot):
    view = Session(profile_from_stacks(*STACKS)).view()
    halved = number_column(
        "half",
        "Half",
        lambda nodes: view.tree.totals(nodes) / 2,
        lambda _, half: f"{half:g}",
        "0.0",
    )
    one, two = TreeView(), TreeView()
    for tree in (one, two):
        qtbot.addWidget(tree)
    one.set_outline(Outline(content_of(view), OutlineState()))
    two.set_outline(Outline(TreeContent(view.tree, view.profile, [halved]), OutlineState()))
    one.link(two)
    for key in (Key.Key_Home, Key.Key_Right, Key.Key_Down):
        QTest.keyClick(one.rows, key)
    assert [two.model.index(row, 0).data() for row in range(4)] == ["6", "3.5", "1.5", "1"]
    assert selected(two) == "parse"


def test_columns_that_come_and_go_are_not_taken_for_the_users_widths(qtbot):
    view = Session(profile_from_stacks(*STACKS)).view()
    usual, tree = content_of(view), TreeView()
    extra = number_column("twice", "Twice", view.tree.totals, lambda _, n: f"{2 * n:g}", "00")
    qtbot.addWidget(tree)
    tree.resize(900, 300)
    tree.show()
    for columns in (usual.columns, [*usual.columns, extra], usual.columns):
        tree.set_outline(Outline(TreeContent(view.tree, view.profile, columns), OutlineState()))
        tree.grab()
        assert tree.model.index(0, len(columns)).data() == "main"
        assert tree.rows.columnWidth(len(columns) - 1) < tree.rows.name_room
    assert tree.rows.widths == {}


def test_script_function_shows_its_position():
    path = recording("jit/run1/run1.json.gz")
    session = Session(read_profile(path), path)
    session.symbolicate()
    profile, source = session.profile, (recording("jit/hot.js")).read_text().splitlines()
    func = next(
        f
        for f in range(len(profile.funcs))
        if "hot.js" in origin(profile, f)
        and f"function {profile.func_name(f)}(" in "\n".join(source)
    )
    file, line, _ = origin(profile, func).split(":")
    assert file == "hot.js"
    assert f"function {profile.func_name(func)}(" in source[int(line) - 1]
    session.close()


def test_a_big_profile_shows_its_first_levels_until_the_whole_tree_is_built(qtbot, monkeypatch):
    monkeypatch.setattr("profviewer.gui.panes.tree.preview.MANY_STACKS", 1)
    monkeypatch.setattr("profviewer.gui.panes.tree.preview._LEVELS", 2)
    controller = Controller(Session(profile_from_stacks(*STACKS)), started=False)
    pane = TreePane(controller)
    controller.setParent(pane)
    qtbot.addWidget(pane, before_close_func=lambda _: controller.close())
    pane.show()
    settle()

    def rows():
        content, nodes = pane.tree.outline.content, np.array(pane.tree.outline.nodes)
        names = map(content.profile.func_name, content.tree.nodes.func[nodes])
        return list(zip(names, content.tree.totals(nodes), content.tree.selfs(nodes), strict=True))

    top = [("main", 12, 0), ("parse", 7, 1), ("draw", 3, 0), ("idle", 2, 2)]
    for node in list(pane.tree.outline.nodes):
        pane.tree.set_open(node, descendants=True)
    assert rows() == top
    controller.start()
    settle()
    assert rows() == [*top[:2], ("lex", 6, 6), *top[2:]]
