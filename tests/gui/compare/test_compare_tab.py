"""The comparison window, by mouse and keyboard."""

import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QFileDialog

from profviewer.analysis.timeline.activity import SELECTED, Emphasis
from profviewer.diff.code.aligned import Edit
from profviewer.diff.stats.verdicts import Verdict
from profviewer.formats.write import write_profile
from profviewer.gui.compare.page import ComparePage
from profviewer.gui.compare.threads_dialog import ThreadsDialog
from profviewer.gui.start.launch import Launch
from profviewer.gui.widgets.table.copying import aligned_text
from profviewer.gui.widgets.table.painting import PADDING
from profviewer.report.comparison import find_function
from tests.diff.builds import BUILD_A, BUILD_B, STEADY, run
from tests.gui.shell_support import ALT, CTRL, SHIFT, Key, new_window, press, settle  # noqa: F401

NEIGHBOURS = "geom::Grid::neighbours(float) const"
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def compare(new_window):  # noqa: F811
    def open_tab(base, new):
        window = new_window()
        window.open(Launch(base=tuple(base), new=tuple(new)))
        settle()
        return window.current_tab()

    return open_tab


@pytest.fixture
def made(compare, tmp_path):
    def open_page(base, new):
        for name, profile in (("a.json", base), ("b.json", new)):
            write_profile(profile, tmp_path / name)
        return compare([tmp_path / "a.json"] * 3, [tmp_path / "b.json"] * 3).page

    return open_page


@pytest.fixture
def small(made):
    base = run(STEADY | {"main;parse;lex": 100, "main;old": 1000})
    return made(base, run(STEADY | {"main;parse;lex": 400}, build="B"))


def table(tree):
    model = tree.model
    rows = (
        [model.index(r, c).data() for c in range(model.columnCount())]
        for r in range(model.rowCount())
    )
    return {row[-1]: row[:-1] for row in rows}


def click(widget, point=None):
    QTest.mouseClick(widget, LEFT, pos=point or widget.rect().center())
    settle()


def click_row(rows, row):
    click(rows.viewport(), QPoint(20, rows.rowViewportPosition(row) + 4))


def test_it_opens_on_the_regression_with_its_code_aligned(compare):
    page = compare(BUILD_A, BUILD_B).page
    press("1", held=ALT)
    changes, code = page.pane.trees[0], page.code
    total = "1,311.3 → 1,182.7 ms   −128.7 ms (−9.8%)   3 pairs, in turns, by their clocks"
    assert page.header.total.text() == total
    assert changes.rows.hasFocus()
    assert (changes.rows.currentIndex().row(), changes.rows.currentIndex().data()) == (
        0,
        NEIGHBOURS,
    )
    assert table(changes)[NEIGHBOURS][-2:] == ["▲ slower", "changed"]
    line = code.source.table.chosen_row
    shown = aligned_text(code.source.table.cells.columns, [line])
    assert "distance_squared(a, b)" in shown and "distance(a, b) < radius" in shown
    assert code.assembly.aligned.edit[code.assembly.table.chosen_row] == Edit.ADDED
    assert line in code.shown.lines_of(code.assembly.table.chosen_row)

    code.toggles[1].click()
    click_row(code.source.table, code.source.table.current_row + 1)
    press(Key.Key_Up)
    assembly = code.assembly.table
    assert "sqrtss" in aligned_text(assembly.cells.columns, sorted(assembly.marked))
    code.assembly.setFocus()
    press("n")
    assert code.assembly.table.chosen_row in [b.start for b in code.assembly.aligned.blocks]

    page.select_function("mix_round")
    settle()
    assert "checksum" in code.choices.currentText()
    press("]")
    assert "walk_even" in code.choices.currentText()

    press("x")
    assert code.shown.name == "mix_round"
    assert next(iter(table(changes))) == "checksum"


def test_without_a_change_it_says_how_small_one_could_have_been(compare):
    page = compare(BUILD_A[:1], BUILD_A[1:2]).page
    assert page.header.tally.text() == "Could not tell: too little data"
    assert "would show" in page.header.notes.text()
    assert "Run-to-run noise unknown" in page.header.notes.text()
    assert "pair_energy" in page.code.shown.name


def test_keys_step_through_changes_and_swap_sides(small, qtmodeltester):
    changes = small.pane.trees[0]
    qtmodeltester.check(changes.model)
    assert table(changes)["old"][:4] == ["1,000.0", "—", "−1,000.0", "gone"]
    press("n")
    assert small.code.shown.name == changes.rows.currentIndex().data() == "old"
    press("n")
    assert small.code.shown.name == "lex"
    press("x")
    assert table(changes)["old"][:4] == ["—", "1,000.0", "+1,000.0", "new"]
    assert small.header.titles[1].text() == "Base: b.json (3 runs)"
    assert small.header.titles[1].parent().parent().x() == 0
    press("c", held=CTRL | SHIFT)
    assert QApplication.clipboard().text().startswith("2,400.0 → 3,100.0 ms")


def test_the_two_trees_select_open_and_scroll_together(made):
    wide = {f"main;parse;f{n}": 1 + n for n in range(60)}
    page = made(run(wide | {"main;old": 9}), run(wide | {"main;parse;f0": 500}, build="B"))
    click(page.views.bar, page.views.bar.tabRect(1).center())
    base, new = page.pane.trees
    assert list(table(base)) == list(table(new))
    assert (table(base)["old"][0], table(new)["old"][0]) == ("9.0", "▼ —")
    assert base.rows.currentIndex().data() == new.rows.currentIndex().data() == "f0"
    click_row(new.rows, 3)
    assert base.rows.currentIndex().data() == page.code.shown.name == "f59"
    press(Key.Key_End)
    assert base.rows.verticalScrollBar().value() == new.rows.verticalScrollBar().value() > 0
    press(Key.Key_Home, Key.Key_Left)
    assert list(table(base)) == list(table(new)) == ["main"]


def test_the_difference_tree_inverts_searches_and_transforms(small):
    press("3", held=ALT)
    tree = small.pane.trees[0]
    assert table(tree)["parse"] == ["100.0", "400.0", "+300.0", "+300.0%", "—", "▲ slower"]
    press("m")
    assert table(tree)["parse"][4] == "+300.0"
    press("z", held=CTRL)
    press("i")
    assert list(table(tree))[:2] == ["old", "lex"]
    press("/", "l", "e", "x")
    assert small.header.total.text().startswith("100.0 → 400.0 ms")
    assert [side.view.query.search for side in small.compare.sides] == ["lex", "lex"]
    press("q")
    assert small.pane.notice.title.text() == "No samples match “lexq”"


def test_the_flame_graph_shows_what_vanished_in_blue(small):
    small.show_view("flame")
    settle()
    graph = small.pane.graph
    boxes, colors = graph.scene.boxes, graph.scene.colors.tolist()
    labels = [graph.scene.label(node) for node in boxes.node.tolist()]
    old, lex, steady = map(labels.index, ("▼ old  gone", "▲ lex  +300.0%", "steady0"))
    red, blue = ([color >> shift & 0xFF for color in colors] for shift in (16, 0))
    assert blue[old] > red[old] + 50 and red[lex] > blue[lex] + 50
    assert abs(red[steady] - blue[steady]) < 10
    assert boxes.right[old] - boxes.left[old] == pytest.approx(1000 / (3100 + 2400))
    geometry = graph.chart_geometry()
    middle = geometry.x_of((boxes.left[old] + boxes.right[old]) / 2)
    click(graph.viewport(), QPoint(int(middle), int(geometry.y_of(boxes.row[old])) + 4))
    assert small.code.shown.name == "old"


def test_each_side_has_its_own_range(small):
    canvas = small.header.timelines[0].canvas
    y = int(canvas.row_rect(0).center().y())
    start, end = (QPoint(int(canvas.x_of(5000 + time)), y) for time in (2300, 2900))
    QTest.mousePress(canvas.viewport(), LEFT, pos=start)
    QTest.mouseMove(canvas.viewport(), end)
    QTest.mouseRelease(canvas.viewport(), LEFT, pos=end)
    settle()
    total = small.compare.difference.judgement.total
    assert (total.base.item(), total.new.item()) == (pytest.approx(600, abs=15), 2400)
    press(Key.Key_Escape)
    assert small.compare.difference.judgement.total.base.item() == 3100
    click(canvas.viewport(), start)
    assert small.code.shown.name == "old"


def test_each_timeline_marks_its_own_samples_of_the_selection(made):
    base = run(STEADY | {"main;parse;lex": 100, "main;old": 1000})
    small = made(base, run(STEADY | {"main;renamed;lex": 400}, build="B"))
    small.select_function("lex")
    settle()
    for side, count in zip(small.compare.sides, (100, 400), strict=True):
        profile = side.shown_engine.profile
        samples = profile.threads[0].samples
        leaves = profile.frames.func[profile.stacks.frame[samples.stack]]
        in_lex = np.array([profile.func_name(func) == "lex" for func in leaves])
        emphasis = Emphasis(*side.marked_node(side.view, side.node, side.selection), side.placement)
        assert in_lex.sum() == count
        assert emphasis.selected_times(0).tolist() == samples.time[in_lex].tolist()
        assert (emphasis.levels(0) == SELECTED).tolist() == in_lex.tolist()
    canvas = small.header.timelines[1].canvas
    small.select_function("old")
    time = samples.time[in_lex][len(samples.time[in_lex]) // 2]
    click(canvas.viewport(), QPoint(int(canvas.x_of(time)), int(canvas.row_rect(0).center().y())))
    assert small.code.shown.name == "lex"


def test_a_big_comparison_lists_its_changes_before_it_has_call_nodes(made, monkeypatch):
    start = ComparePage.start
    monkeypatch.setattr("profviewer.gui.compare.controller.MANY_STACKS", 1)
    monkeypatch.setattr(ComparePage, "start", lambda page: None)
    base = run(STEADY | {"main;parse;lex": 100, "main;lex": 50, "main;old": 1000})
    page = made(base, run(STEADY | {"main;parse;lex": 400}, build="B"))
    tree = page.pane.trees[0]
    first = table(tree)
    assert page.controller.view is None
    assert first["lex"][:3] == ["150.0", "400.0", "+250.0"]
    page.compare.swap()
    settle()
    assert page.controller.view is None
    assert table(tree)["lex"][:3] == ["400.0", "150.0", "−250.0"]
    assert page.header.total.text().startswith("2,400.0 → 3,150.0")
    page.compare.swap()
    tree.rows.horizontalHeader().sectionClicked.emit(0)
    settle()
    start(page)
    settle()
    assert next(iter(table(tree))) == "old"
    assert table(tree) == first and page.code.shown.name == "lex"
    tree.set_open(tree.node)
    assert table(tree)["parse"][:2] == ["100.0", "400.0"]


def test_the_interval_of_a_regression_of_most_of_the_total_fits_its_column(made):
    page = made(run({"main;mix": 450, "main;div": 220}), run({"main;mix": 450, "main;div": 1400}))
    rows, text = page.pane.trees[0].rows, table(page.pane.trees[0])["div"][4]
    assert "+1," in text
    assert rows.fontMetrics().horizontalAdvance(text) + PADDING <= rows.columnWidth(4)


def test_shares_are_a_choice(small):
    small.header.scale.setFocus()
    press(Key.Key_Down)
    assert table(small.pane.trees[0])["lex"][:2] == ["3.2", "16.7"]


def test_threads_can_be_paired_anew(made):
    base = run(threads=[("io", {"read": 500}), ("app", STEADY)])
    page = made(base, run(threads=[("app", STEADY), ("disk", {"read": 510})], build="B"))
    click(page.header.threads)
    dialog = page.findChild(ThreadsDialog)
    click(next(b for b in dialog.findChild(QDialogButtonBox).buttons() if b.text() == "None"))
    click(dialog.list.viewport(), dialog.list.visualItemRect(dialog.list.topLevelItem(1)).center())
    QTest.keyClick(dialog.partner, Key.Key_Up)
    dialog.accept()
    settle()
    assert page.header.total.text().startswith("500.0 → 510.0 ms")
    assert page.header.threads.text() == "1 of 2 threads…"
    assert not page.compare.difference.count(Verdict.SLOWER)


def test_a_bad_file_is_explained_in_the_tab(compare, tmp_path):
    (tmp_path / "bad.json").write_text("{")
    tab = compare(BUILD_A[:1], [tmp_path / "bad.json"])
    assert "bad.json" in tab.error
    assert tab.body.title.text() == "The profiles could not be compared"


def test_with_no_thread_ticked_the_panes_say_so(small):
    small.compare.set_pairing(small.compare.pairing, [])
    settle()
    assert small.pane.notice.isVisible()
    assert small.error is None
    press("z", held=CTRL)
    assert "lex" in table(small.pane.trees[0])


def test_a_missing_source_is_located_from_its_banner(compare, tmp_path, monkeypatch):
    def locate(path):
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
        click(source.banner.buttons[0])

    shutil.copytree(BUILD_B[0].parent, tmp_path / "b", ignore=shutil.ignore_patterns("src"))
    page = compare(BUILD_A[:1], [tmp_path / "b" / BUILD_B[0].name]).page
    page.compare.select_func(find_function(page.compare.difference, NEIGHBOURS))
    settle()
    code = page.code
    source = code.source
    assert code.assembly.isVisible() and not source.isVisible()
    click(code.toggles[0])
    assert source.banner.label.text().startswith("New: geom.cpp was not found")
    locate(tmp_path / "absent.cpp")
    assert source.complaint.isVisible()
    locate(BUILD_B[0].parent / "src" / "geom.cpp")
    assert not source.complaint.isVisible() and not source.banner.buttons


def test_the_menu_of_aligned_code_steps_through_changes(compare):
    table = compare(BUILD_A[:1], BUILD_B[:1]).page.code.assembly.table
    table.menu_requested.emit(QPoint())
    menu, before = QApplication.activePopupWidget(), table.current_row
    titles = [action.text().partition("\t")[0] for action in menu.actions()]
    assert titles[:5] == ["Copy", "Find…", "Largest Change", "Next Change", "Previous Change"]
    menu.actions()[3].trigger()
    menu.close()
    assert table.current_row != before


def test_a_small_window_shows_twenty_rows_of_one_listing_and_a_tall_one_both(new_window):  # noqa: F811
    window = new_window()
    window.resize(1280, 800)
    window.open(Launch(base=tuple(BUILD_A[:1]), new=tuple(BUILD_B[:1])))
    settle()
    code = window.current_tab().page.code
    assert code.source.isVisible() and not code.assembly.isVisible()
    assert code.source.table.page >= 20
    window.resize(1280, 2000)
    settle()
    assert code.assembly.isVisible() and min(code.source.table.page, code.assembly.table.page) >= 20


def test_it_opens_on_the_likeliest_cause_beside_its_effects(compare):
    page = compare(BUILD_A, BUILD_B).page
    why = page.pane
    assert page.views.name == "why" and why.causes.hasFocus()
    assert why.causes.cells.index(0, 0).data() == "Likely"
    assert "+     if (distance(a, b) < radius)" in why.detail.toPlainText()
    assert page.code.shown.name == why.effects.cells.index(0, 0).data() == NEIGHBOURS
    press(Key.Key_Down)
    assert page.code.shown.name == "checksum"
    click_row(why.effects, 1)
    assert page.code.shown.name == "mix_round"
    press("x")
    assert why.effects.cells.index(0, 1).data() == "▲ +138.7"

    press("1", held=ALT)
    assert table(page.pane.trees[0])["rotate_left"][-1] == "same"
    click(page.changed_code, QPoint(8, page.changed_code.height() // 2))
    rows = table(page.pane.trees[0])
    assert "checksum" in rows and {cells[-1] for cells in rows.values()} == {"changed"}
