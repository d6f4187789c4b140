import shutil
import subprocess
import sys

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QPushButton,
)

from profviewer.gui.panes.code.painter import PADDING
from profviewer.gui.panes.code.pane import CodePane
from profviewer.gui.runtime.jobs import any_job_busy
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.theme import apply_theme
from profviewer.model.builder import ProfileBuilder
from profviewer.model.metric import Metric
from profviewer.model.profile import Thread
from profviewer.model.tables import Samples
from profviewer.workspace.session import Session
from tests.support import DEMOS, profile_from_stacks, recording
from tests.workspace.code.sessions import JIT, NATIVE, copy_build, open_file
from tests.workspace.code.test_listings import script_session

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier


class Driver:
    """Works a code pane with the mouse and the keyboard, waiting for each answer."""

    def __init__(self, qtbot, session, function=None):
        apply_theme(False)
        self.qtbot = qtbot
        everything = tuple(range(len(session.profile.threads)))
        query = session.engine.default_query().replace(threads=everything)
        self.controller = Controller(session, query=query)
        self.pane = CodePane(self.controller)
        list(self.pane.build())
        self.source, self.assembly = self.pane.source.table, self.pane.assembly.table
        qtbot.addWidget(self.pane, before_close_func=lambda _: self.controller.close())
        self.pane.resize(1280, 400)
        self.pane.show()
        self.settle()
        if function:
            funcs = session.engine.funcs
            name = next(name for name in sorted(funcs.names, key=len) if function in name)
            self.controller.select_function(funcs.key(funcs.named(name)[0]))
            self.settle()

    def settle(self):
        self.qtbot.waitUntil(lambda: not any_job_busy(), timeout=20_000)

    def press(self, table, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.qtbot.keyClick(table, key, modifier)
        self.settle()

    def texts(self, table, title):
        column = next(column for column in table.listing_columns if column.title == title)
        return [column.cell(row).text for row in range(table.folds.count)]

    def row_with(self, table, *words):
        texts = self.texts(table, "Source" if table is self.source else "Instruction")
        return next(row for row, text in enumerate(texts) if all(word in text for word in words))

    def click(self, table, row, word=None):
        """Click a row's first cell, or a word of its code."""
        table.reveal(row)
        x = 10
        if word:
            place = next(p for p, column in enumerate(table.cells.columns) if column.stretches)
            at = table.cells.columns[place].cell(row).text.index(word) + 0.5
            x = table.columnViewportPosition(place) + PADDING + round(at * table.painter.char_width)
        position = QPoint(x, table.rowViewportPosition(table.folds.place_of(row).item()) + 4)
        self.qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=position)
        self.settle()

    def push(self, button):
        assert button.isVisible()
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        self.settle()

    @property
    def listing(self):
        return self.pane.shown.assembly.listing

    @property
    def line(self):
        source = self.pane.shown.source
        return source.file, source.numbers[self.source.current_row]


@pytest.fixture
def drive(qtbot):
    def start(what, function=None):
        return Driver(qtbot, what if isinstance(what, Session) else open_file(what), function)

    return start


def test_it_opens_at_the_hottest_line_and_instruction(drive):
    ui = drive(JIT)
    assert ui.pane.assembly.title.text() == "mandelbrot"
    assert ui.line[1] == 18 and ui.texts(ui.source, "Self")[17] == "188"
    assert ui.listing.self[ui.assembly.chosen_row] == ui.listing.self.max()
    for table in (ui.source, ui.assembly):
        assert table.current_row in table.visible_rows()[2:-2]
    assert ui.pane.shown.text.spans(17)[0] == (2, 7, "keyword")


def test_the_models_pass_qts_tester(drive, qtmodeltester):
    ui = drive(JIT, "fib")
    qtmodeltester.check(ui.source.cells, force_py=False)
    qtmodeltester.check(ui.assembly.cells, force_py=False)
    ui.press(ui.source, "]")
    ui.controller.update(search="fib")
    ui.settle()


def test_a_line_marks_its_instructions_and_an_instruction_reveals_its_line_in_a_header(drive):
    ui = drive(NATIVE, "pair_energy")
    ui.click(ui.source, ui.row_with(ui.source, "sum += T(1)"))
    chains, line = ui.listing.code.chains, ui.line
    assert ui.assembly.marked == {
        r for r, c in enumerate(chains) if line in [(f.file, f.line) for f in c]
    }
    assert ui.assembly.chosen_row in ui.assembly.marked

    row = next(row for row, chain in enumerate(chains) if chain[0].file.endswith("vec.hpp"))
    ui.click(ui.assembly, row)
    assert ui.line == (chains[row][0].file, chains[row][0].line)
    assert ui.assembly.chosen_row == row and "vec.hpp" in ui.pane.assembly.footer.text()
    ui.push(ui.pane.source.own_file)
    assert ui.line == (chains[row][-1].file, chains[row][-1].line)


def test_keys_step_through_hot_rows_and_compilations(drive):
    ui = drive(JIT)
    visited = []
    for key in "nnnNh":
        ui.press(ui.source, key)
        visited.append(ui.line[1])
    assert visited == [19, 20, 27, 20, 18]
    sums = []
    for key in "]]]][":
        ui.press(ui.assembly, key)
        sums.append(ui.listing.self.sum())
    assert sums == [28, 11, 2, 249, 2]
    assert ui.pane.assembly.choices.currentText() == "4/4 · 0.7% · Maglev"


def test_the_keys_also_work_while_another_pane_has_the_focus(drive):
    ui = drive(JIT)
    other = QPushButton(ui.pane)
    other.show()
    ui.pane.activateWindow()
    other.setFocus()
    ui.qtbot.waitUntil(other.hasFocus)
    ui.press(other, "n")
    assert ui.line[1] == 19
    ui.press(other, "]")
    assert ui.listing.self.sum() == 28


def test_a_new_range_changes_the_weights_and_moves_nothing(drive):
    ui = drive(JIT)
    ui.press(ui.assembly, Key.Key_PageDown)
    before = ui.assembly.chosen_row, ui.assembly.visible_rows(), ui.line
    start, end = ui.controller.zoomed_range
    ui.controller.update(range=((start + end) / 2, end))
    ui.settle()
    assert 0 < ui.listing.self.sum() < 249
    assert (ui.assembly.chosen_row, ui.assembly.visible_rows(), ui.line) == before


@pytest.mark.parametrize("by_history", [False, True])
def test_following_a_call_selects_the_callee_and_back_returns(drive, by_history):
    ui = drive(NATIVE, "merge_sort")
    row = ui.row_with(ui.assembly, "call", "merge_runs")
    ui.click(ui.assembly, row, "merge_runs")
    assert ui.controller.selection.func.name == ui.listing.compilation.name == "merge_runs"
    if by_history:
        ui.controller.back()
        ui.settle()
    else:
        ui.push(ui.pane.assembly.back)
    assert (ui.listing.compilation.name, ui.assembly.chosen_row) == ("merge_sort", row)
    assert not ui.pane.assembly.back.isVisible()


def test_branches_and_unsampled_callees_can_be_followed(drive):
    ui = drive(JIT, "fib")
    jumps = ui.listing.code.jumps
    row = next(row for row, target in enumerate(jumps) if target >= 0)
    ui.click(ui.assembly, row)
    ui.press(ui.assembly, Key.Key_Return)
    assert ui.assembly.chosen_row == jumps[row]
    ui.press(ui.assembly, Key.Key_Backspace)
    assert ui.assembly.chosen_row == row

    ui.click(ui.assembly, row := ui.row_with(ui.assembly, "Builtin:CEntry"))
    ui.press(ui.assembly, Key.Key_Return)
    assert ui.listing.compilation.name.startswith("Builtin:CEntry") and len(ui.listing) > 10
    ui.press(ui.assembly, Key.Key_Backspace)
    assert (ui.pane.assembly.title.text(), ui.assembly.chosen_row) == ("fib", row)
    assert ui.source.isVisible()


def test_a_clicked_register_is_highlighted_under_all_its_names(drive):
    ui = drive(NATIVE, "checksum")
    ui.click(ui.assembly, ui.row_with(ui.assembly, "rax"), "rax")
    cells = [ui.assembly.cells.columns[4].cell(row) for row in range(len(ui.listing))]
    marked = [cell.text[start:end] for cell in cells for start, end in cell.marked]
    assert (
        len(marked) == sum(cell.text.count(name) for cell in cells for name in ("rax", "eax")) > 1
    )


def test_loop_totals_skid_hints_and_syntax(drive):
    ui = drive(NATIVE, "pair_energy")
    column = ui.assembly.cells.columns[4]
    badges = {
        row: column.cell(row).badge for row in range(len(ui.listing)) if column.cell(row).badge
    }
    after_division = ui.row_with(ui.assembly, "divss") + 1
    assert badges[after_division] == "↑ skid?" and "a division" in column.tooltip(after_division)
    loops = [row for row, badge in badges.items() if badge.startswith("loop")]
    assert len(loops) == 2 and all(0 <= ui.listing.code.jumps[row] < row for row in loops)
    row = ui.assembly.chosen_row
    ui.press(ui.pane.assembly.syntaxes, Key.Key_Down)
    assert "%xmm" in ui.texts(ui.assembly, "Instruction")[after_division]
    assert ui.assembly.chosen_row == row


def test_find_and_copy(drive):
    ui = drive(JIT)
    ui.press(ui.source, Key.Key_F, CONTROL)
    field = ui.pane.source.find_bar.field
    ui.qtbot.keyClicks(field, "COLLATZsteps")
    assert ui.line[1] == 40
    ui.press(field, Key.Key_Return)
    assert ui.line[1] == 4
    ui.qtbot.keyClicks(field, "zz")
    assert ui.pane.source.find_bar.outcome.text() == "No match"
    ui.press(field, Key.Key_Escape)
    assert not field.isVisible()

    ui.click(ui.source, 17)
    ui.press(ui.source, Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    ui.press(ui.source, Key.Key_C, CONTROL)
    assert QApplication.clipboard().text().splitlines() == [
        "Total  Self  Line  Source",
        "  188   188    18    while (i < 200 && zr * zr + zi * zi < 4) {",
        "   61    61    19      const next = zr * zr - zi * zi + cr;",
    ]


def test_locating_a_missing_jitdump_and_source(drive, tmp_path, monkeypatch):
    def locate(panel, path):
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
        ui.push(panel.banner.buttons[0])

    (tmp_path / "dumps").mkdir()
    dump = shutil.copy(JIT.with_name("jit-19889.dump"), tmp_path / "dumps")
    (tmp_path / "run").mkdir()
    shutil.copy(JIT, tmp_path / "run")
    ui = drive(tmp_path / "run" / JIT.name)
    source, assembly = ui.pane.source, ui.pane.assembly
    assert source.banner.title.text() == "hot.js was not found"
    assert str(tmp_path / "run" / "hot.js") in source.banner.places.toPlainText()
    title = assembly.banner.title.text()
    assert title.startswith("No assembly without jit-19889.dump") and "% of the self" in title
    assert "290" in ui.texts(ui.source, "Self") and "28" in ui.texts(ui.assembly, "Self")

    locate(assembly, recording("jit/hot.js"))
    assert assembly.complaint.isVisible() and "not a jitdump" in assembly.complaint.label.text()
    locate(assembly, dump)
    assert not assembly.banner.isVisible() and not assembly.complaint.isVisible()
    assert ui.texts(ui.assembly, "Instruction")[0].split() == ["push", "rbp"]
    assert assembly.width() == ui.pane.width() and source.height() < 50
    ui.push(source.banner.buttons[-1])
    assert ui.source.isVisible() and 0.4 < assembly.width() / ui.pane.width() < 0.6
    locate(source, recording("jit/hot.js"))
    assert ui.texts(ui.source, "Source")[ui.source.current_row].startswith("  while (i < 200")


def test_a_rebuild_that_nothing_was_kept_of_is_explained(drive, tmp_path):
    path = copy_build("a", tmp_path / "app")
    named = open_file(path, use_cache=False).profile
    copy_build("b", path.parent)
    ui = drive(Session(named, path), "Grid::neighbours")
    assert "may have changed" in ui.pane.source.banner.label.text()
    banner = ui.pane.assembly.banner
    assert banner.title.text().startswith("libgeom.so was rebuilt after recording")
    assert ui.listing.compilation.lib.debug_id in banner.label.text()
    assert set(ui.texts(ui.assembly, "Instruction")) == {""}


@pytest.mark.skipif(not shutil.which("strip"), reason="needs strip")
def test_without_debug_information_the_assembly_stands_alone(drive, tmp_path):
    path = copy_build("a", tmp_path / "app")
    subprocess.run(["strip", "-g", path.with_name("particles")], check=True)
    ui = drive(path, "checksum")
    assert ui.assembly.isVisible() and not ui.source.isVisible()
    assert "-g" in ui.pane.assembly.banner.label.text()


def test_a_function_without_code_says_so(drive):
    ui = drive(Session(profile_from_stacks("main;<b>parse</b> 3")))
    assert ui.pane.notice.isVisible() and ui.pane.notice.title.text() == "No code for <b>parse</b>"


def test_a_large_file_is_coloured_where_it_is_looked_at_and_scrolls_sideways(drive):
    text = "int f() {\n  return 1;\n}\n" * 2000 + "// " + "long " * 200 + "\x1b\n"
    ui = drive(script_session("/a.c", text))
    assert not ui.assembly.isVisible() and not ui.pane.shown.text.spans(6000)
    ui.press(ui.source, Key.Key_End)
    assert ui.pane.shown.text.spans(5998)[0] == (2, 8, "keyword")
    assert ui.texts(ui.source, "Source")[-1].endswith("long \\x1b")
    before = ui.source.viewport().grab().toImage()
    ui.press(ui.source, Key.Key_Right)
    after, numbers = ui.source.viewport().grab().toImage(), ui.source.columnViewportPosition(3)
    assert after != before and after.copy(0, 0, numbers, 300) == before.copy(0, 0, numbers, 300)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_open_in_editor(drive, tmp_path, monkeypatch):
    editor = tmp_path / "editor"
    editor.write_text(
        f'#!/bin/sh\necho "$@" > "{tmp_path}/part" && mv "{tmp_path}/part" "{tmp_path}/said"\n'
    )
    editor.chmod(0o755)
    monkeypatch.setenv("PROFVIEWER_EDITOR", f"'{editor}' {{file}}:{{line}}")
    ui = drive(JIT)
    ui.press(ui.source, "e")
    ui.qtbot.waitUntil((tmp_path / "said").exists)
    assert (tmp_path / "said").read_text() == f"{recording('jit/hot.js')}:18\n"


def test_every_control_has_an_accessible_name(drive):
    ui = drive(JIT)
    controls = [
        c for kind in (QAbstractButton, QComboBox, QLineEdit) for c in ui.pane.findChildren(kind)
    ]
    shown = [c for c in (*controls, ui.source, ui.assembly) if c.isVisible()]
    assert len(shown) >= 9 and all(control.accessibleName() for control in shown)


@pytest.mark.parametrize("kind", ["merge-function", "drop-function"])
def test_shows_the_node_that_stands_in_for_a_removed_selection(qtbot, kind):
    driver = Driver(qtbot, Session(profile_from_stacks("main;parse;lex 6", "main;parse 1")))
    controller = driver.controller
    assert driver.pane.shown.wanted.func.name == "lex"
    controller.add_transform(kind, (controller.selection.func,))
    driver.settle()
    assert driver.pane.shown.wanted.func.name == "parse"
    controller.back()
    driver.settle()
    assert driver.pane.shown.wanted.func.name == "lex"


def test_instances_of_a_template_have_their_own_weights_until_the_whole_file_is_asked_for(qtbot):
    builder = ProfileBuilder()
    source = builder.source("sort.h")
    one, two, rare = (
        builder.stack_of([builder.frame(builder.func(name, source=source), line=line)])
        for name, line in (("sort<int>", 2), ("sort<char>", 2), ("grow", 1))
    )
    faults = Samples(
        time=[0, 1, 2],
        stack=[one, two, rare],
        weight=[10, 20, 40],
        metric=Metric("faults", "events"),
    )
    samples = Samples(time=[0, 1], stack=[one, two], weight=[5, 3])
    profile = builder.build(threads=(Thread(name="t", samples=samples, other_metrics=(faults,)),))
    code = Driver(qtbot, Session(profile), "sort<int>")

    def weights():
        return [code.texts(code.source, title)[-1] for title in ("Total", "Total (faults)")]

    assert weights() == ["5", "10"]
    code.pane.source.whole_file.click()
    code.settle()
    assert weights() == ["8", "30"]

    code.controller.select_function(code.controller.view.funcs.key(2))
    code.settle()
    assert code.pane.shown.wanted.func.name == "grow"
    assert code.texts(code.source, "Total (faults)")[0] == "40"
    assert not code.pane.source.whole_file.isVisible()


def test_another_metric_weighs_the_same_instructions(qtbot):
    session = open_file(NATIVE)

    def with_triple(thread):
        samples = thread.samples
        triple = samples.replace(weight=3 * samples.weights(), metric=Metric("faults", "events"))
        return thread.replace(other_metrics=(triple,))

    threads = tuple(map(with_triple, session.profile.threads))
    session.engine = type(session.engine)(session.profile.replace(threads=threads))
    code = Driver(qtbot, session, "merge_sort")
    own, other = (code.texts(code.assembly, title) for title in ("Total", "Total (faults)"))
    assert any(own)
    assert other == [text and f"{3 * int(text):,}" for text in own]


def test_the_generated_text_is_one_click_away(qtbot):
    driver = Driver(qtbot, open_file(DEMOS / "typescript" / "run.json.gz"), "search")
    panel = driver.pane.source
    qtbot.mouseClick(panel.generated, Qt.MouseButton.LeftButton)
    driver.settle()
    assert panel.content.source.file.endswith("dist/app.js")
    assert "search(" in driver.texts(driver.source, "Source")[0][:40]
    assert panel.generated.isHidden()
    qtbot.mouseClick(panel.own_file, Qt.MouseButton.LeftButton)
    driver.settle()
    assert panel.content.source.file.endswith("src/numbers.ts")
