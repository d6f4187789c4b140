"""What the window says about metrics, threads and broken stacks."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

from profviewer.analysis.engine import Engine
from profviewer.analysis.lists.details import node_details
from profviewer.analysis.query import FuncKey, Query, Transform
from profviewer.analysis.selection import Selection, selection_of
from profviewer.analysis.timeline.tracks import Kind
from profviewer.analysis.view import View
from profviewer.gui.panes.figure_choice import figure_commands
from profviewer.gui.panes.timeline.pane import TimelinePane
from profviewer.gui.panes.tree.pane import TreePane
from profviewer.gui.start.launch import Launch
from profviewer.model.profile import Meta
from profviewer.model.tables import Samples
from tests.gui.pane_support import show_pane
from tests.gui.shell_support import lines, new_window, settle  # noqa: F401
from tests.support import profile_from_stacks


def perf_text(*rows):
    """Each row is a pid, an event, its period, a stack from the root, and how many samples."""
    samples = [row[:4] for row in rows for _ in range(row[4])]
    return "".join(
        f"app {pid} [000] {1 + at / 1000:.6f}: {period} {event}:\n"
        + "".join(f"\t 1000 {name} (/bin/app)\n" for name in stack.split(";")[::-1])
        + "\n"
        for at, (pid, event, period, stack) in enumerate(samples)
    )


@pytest.fixture
def page_of(new_window, tmp_path):  # noqa: F811
    def make(text):
        (tmp_path / "profile.txt").write_text(text)
        return new_window(tmp_path / "profile.txt").current_tab().page

    return make


FAULTS = perf_text(
    (7, "cpu-clock", 1_000_000, "main;spin", 3),
    (7, "page-faults", 100, "main;spin", 1),
    (7, "page-faults", 100, "main;touch", 5),
)


def table_of(view):
    cells = view.cells
    rows = [[each.cell(item).text for each in cells.columns] for item in cells.items]
    return [each.title for each in cells.columns], rows


def test_another_metric_is_a_column_and_adds_its_functions(page_of):
    page = page_of(FAULTS)
    titles, rows = table_of(page.pane.tree.rows)
    assert titles[2:] == ["Self (cpu-clock samples)", "Total (page-faults samples)", "Function"]
    assert [row[3:] for row in rows] == [["6", "main"], ["1", "spin"]]

    assert [row[6] for row in page.pane.export_rows()] == [titles[3], 6, 1]

    page.show_view("functions")
    settle()
    page.pane.table.sort_by(4)
    settle()
    assert table_of(page.pane.table)[1][0] == ["—", "—", "—", "—", "5", "touch"]
    assert list(page.pane.export_rows())[1][:6] == ("touch", 0, 0, 0, 0, 5)

    for command in figure_commands(page.controller, "functions"):
        command.run()
    settle()
    assert "Self (page-faults samples)" not in table_of(page.pane.table)[0]


def test_a_count_is_never_a_time(page_of):
    page = page_of(FAULTS)
    bar = page.filter_bar
    assert page.status.counts.text() == "3 cpu-clock samples · 1 ms"
    assert [bar.weight.itemText(at) for at in range(2)] == ["cpu-clock", "page-faults"]
    page.controller.update(weight="metric:page-faults")
    settle()
    assert page.status.counts.text() == "6 page-faults samples · 1 per 100 events"
    assert not any(" ms" in fact.text for fact in page.sidebar.list.facts)
    assert bar.timeline_note.isVisible()
    assert bar.timeline_note.text() == "The timeline shows cpu-clock"


@pytest.mark.parametrize("text", ["main;a 30\nmain;b 10\n", perf_text((7, "faults", 1, "a", 40))])
def test_counts_have_no_interval_and_no_traced_time(page_of, text):
    page = page_of(text)
    assert "·" not in page.status.counts.text()
    assert list(page.filter_bar.weights) == ["samples"]
    assert not any("Traced" in fact.text for fact in page.sidebar.list.facts)


def test_a_metric_s_name_stays_text(page_of):
    page = page_of(FAULTS.replace("page-faults", "<i>x</i>"))
    cells = page.pane.tree.rows.cells
    tips = cells.headerData(3, Qt.Orientation.Horizontal, Qt.ItemDataRole.ToolTipRole.value)
    for tip in (tips, cells.columns[3].tooltip(0)):
        assert "&lt;i&gt;x" in tip


def test_a_comparison_names_its_metric(new_window, tmp_path):  # noqa: F811
    for name in "ab":
        (tmp_path / name).write_text(FAULTS)
    window = new_window()
    window.open(Launch(base=(tmp_path / "a",), new=(tmp_path / "b",)))
    settle()
    page = window.current_tab().page
    assert page.filter_bar.weight.currentText() == "cpu-clock"
    assert not page.banner.isVisible()
    page.controller.update(weight="metric:page-faults")
    settle()
    titles, rows = table_of(page.pane.trees[0].rows)
    assert (titles[0], rows[0][0]) == ("Base (page-faults)", "500")


def test_a_build_opens_on_all_of_its_processes(page_of):
    page = page_of(perf_text(*((pid, "cpu-clock", 1_000_000, "cc", 2) for pid in range(1, 201))))
    timeline, controller = page.timeline, page.controller
    assert controller.view.total == 400
    assert [track.kind for track in timeline.canvas.rows[:2]] == [Kind.ALL, Kind.THREAD]
    assert timeline.tracks_button.text() == "Tracks: 185 hidden ▾"
    assert len(controller.session.view().query.threads) == 1

    timeline.track_actions.hide(timeline.canvas.rows[2])
    assert len(controller.query.threads) == 200
    timeline.track_actions.select(timeline.canvas.rows[1])
    assert len(controller.query.threads) == 1
    assert timeline.all_button.isVisible()
    timeline.all_button.click()
    assert len(controller.query.threads) == 200
    assert timeline.tracks_button.text() == "Tracks: 186 hidden ▾"


def test_the_breadcrumbs_of_a_size_profile_count_bytes(qtbot):
    profile = profile_from_stacks("a 1", "b 1", "c 1").replace(meta=Meta(time_unit="bytes"))
    pane = show_pane(qtbot, TimelinePane, profile, zooms=((1, 3),))
    assert pane.breadcrumbs.buttons[-1].text() == "1–3 B (2 B)"


def test_a_sleeping_thread_is_not_running():
    profile = profile_from_stacks("wait 1")
    samples = Samples(
        time=[-500, 0, 1, 2, 3, 4], stack=[0] * 6, cpu=[np.nan, np.nan, 1000, 1000, 0, 0]
    )
    threads = (profile.threads[0].replace(samples=samples),)
    view = View(Engine(profile.replace(threads=threads, meta=Meta(cpu_unit="µs"))), Query((0,)))
    traced = node_details(view, view.tree, 0).traced
    assert (traced.total, traced.on_cpu) == (3, True)


BROKEN = ("main;a;b 9", "main;x 1", "a;b;c 3", "a;d;e 2")


def test_the_selection_and_open_nodes_follow_broken_stacks_to_their_root(qtbot):
    pane = show_pane(qtbot, TreePane, profile_from_stacks(*BROKEN).replace(format="perf-script"))
    controller = pane.controller
    for path in ("ade", "ab"):
        controller.select(Selection(tuple(map(FuncKey, path))))
        settle()
    controller.symbolicate()
    settle()
    path = selection_of(controller.view, controller.view.tree, controller.node).path
    assert [key.name for key in path] == ["(broken or cut stacks)", "a", "b"]
    assert "      e 2 2" in lines(pane.tree)
    focus = Transform("focus-subtree", (FuncKey("a"), FuncKey("d")))
    assert controller.view.with_query(controller.query.transformed(focus)).total == 2


def test_the_share_of_broken_stacks_is_shown(page_of):
    page = page_of(perf_text((7, "cpu-clock", 10, "main;a;b", 3), (7, "cpu-clock", 10, "a;b", 1)))
    assert page.banner.isVisible()
    assert page.banner.label.text().startswith("25% of the stacks are broken")
    assert page.status.info.text() == "⚠ 1 warning"
