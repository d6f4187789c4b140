import csv
from xml.etree import ElementTree

import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QLineEdit

from profviewer.gui.panes.charts.flame_pane import FlamePane
from profviewer.gui.panes.charts.stack_pane import StackChartPane
from profviewer.gui.panes.functions.pane import FunctionsPane
from profviewer.gui.panes.tree.pane import TreePane
from profviewer.gui.widgets.export import Exporter
from profviewer.gui.widgets.theme import LIGHT
from tests.gui.pane_support import centre, show_pane
from tests.gui.shell_support import settle
from tests.support import profile_from_stacks

HOSTILE = '<script>"&\uffff'
PROFILE = profile_from_stacks(f"main;{HOSTILE} 3", "main;=cmd() 1")


def saved(pane, kind, path):
    Exporter(pane).save(kind, path, pane, pane.controller.view)
    settle()
    return path


@pytest.mark.parametrize("kind", [FlamePane, StackChartPane, FunctionsPane, TreePane])
def test_svg_is_shapes_and_text(qtbot, tmp_path, kind):
    root = ElementTree.parse(saved(show_pane(qtbot, kind, PROFILE), "svg", tmp_path / "a.svg"))
    tags = [(each.tag.rpartition("}")[2], (each.text or "").strip()) for each in root.iter()]
    assert {("text", "main"), ("text", HOSTILE[:-1] + "\ufffd"), ("rect", "")} <= set(tags)
    assert "script" not in {tag for tag, _ in tags}
    # Qt draws combo boxes and the arrows of headers as bitmaps.
    assert all(float(image.get("height")) < 32 for image in root.findall(".//{*}image"))


def test_png_is_what_the_chart_shows(qtbot, tmp_path):
    pane = show_pane(qtbot, FlamePane, PROFILE)
    image = QImage(saved(pane, "png", tmp_path / "a.png"))
    assert image.size() == pane.chart.viewport().size()
    assert image.pixelColor(centre(pane.chart, HOSTILE)) == LIGHT.accent


def test_csv_is_the_panes_table_or_else_the_tree(qtbot, tmp_path):
    def table(kind):
        path = saved(show_pane(qtbot, kind, PROFILE), "csv", tmp_path / "a.csv")
        return [row[:4] for row in csv.reader(path.read_text("utf-8-sig").splitlines())]

    assert table(FunctionsPane)[::3] == [
        ["Function", "Total (samples)", "Total (%)", "Self (samples)"],
        ["'=cmd()", "1", "25", "1"],
    ]
    assert table(FlamePane)[2] == ["1", HOSTILE, "3", "75"]


def test_the_dialog_saves_the_kind_that_the_name_says(qtbot, tmp_path):
    pane = show_pane(qtbot, FlamePane, PROFILE, search="cmd")
    dialog = Exporter(pane).ask(pane, pane.controller.view)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "out.folded"))
    dialog.accept()
    settle()
    assert (tmp_path / "out.folded").read_text() == "main;=cmd() 1\n"


def test_a_failure_is_reported_and_leaves_the_old_file(qtbot, tmp_path):
    pane, path = show_pane(qtbot, FlamePane, PROFILE), tmp_path / "a.csv"
    path.write_text("old")

    def rows():
        yield from [("row",)] * 1000
        raise OSError(28, "No space left on device")

    pane.export_rows, exporter = rows, Exporter(pane)
    with qtbot.waitSignal(exporter.failed) as signal:
        exporter.save("csv", path, pane, None)
    assert signal.args == [f"{path}: cannot be written: No space left on device"]
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
