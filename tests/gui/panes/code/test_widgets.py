import itertools

import numpy as np
import pytest

from profviewer.gui.panes.code.cells import heat_column, through
from profviewer.gui.panes.code.colors import STYLES, syntax_color
from profviewer.gui.panes.code.painter import cell_background, fitted_badge
from profviewer.gui.panes.code.table import CodeTable
from profviewer.gui.widgets.table.columns import Cell, TableColumn
from profviewer.gui.widgets.table.copying import aligned_text
from profviewer.gui.widgets.theme import apply_theme, theme
from profviewer.model.metric import SAMPLES, Metric


def contrast(first, second):
    def luminance(color):
        parts = (
            v / 12.92 if v <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for v in color.getRgbF()[:3]
        )
        return np.dot((0.2126, 0.7152, 0.0722), list(parts)) + 0.05

    low, high = sorted(map(luminance, (first, second)))
    return high / low


@pytest.mark.parametrize("dark", [True, False])
def test_code_is_legible_over_heat_marks_and_selection(qapp, dark):
    apply_theme(dark)
    colors = theme()
    tints = (None, colors.linked, colors.selection)
    for style, heat, tint in itertools.product(
        [*STYLES, "text", "dim"], (0, 0.1, 0.3, 0.55), tints
    ):
        behind = cell_background(Cell(heat=heat), tint) or colors.base
        assert contrast(syntax_color(style), behind) >= 4.5, (style, heat, tint)
    for heat, tint in itertools.product((0.1, 1), tints):
        assert contrast(colors.text, cell_background(Cell(heat=heat, bar=heat), tint)) >= 4.5


def test_two_listings_align_with_gaps_on_one_scale(qtbot, qtmodeltester):
    table = CodeTable()
    qtbot.addWidget(table)
    base = through(
        heat_column("Self", np.array([3.0, 7.0]), Metric.of_unit("ms"), 10, scale=216),
        [0, -1, 1],
        "Base",
    )
    new = through(
        heat_column("Self", np.array([22.0, 216.0]), Metric.of_unit("ms"), 238), [-1, 0, 1], "New"
    )
    table.set_columns([base, new], np.array([3.0, 22.0, 209.0]))
    qtmodeltester.check(table.cells)
    assert (base.cell(0).bar, new.cell(2).bar) == (3 / 216, 1)
    assert (
        aligned_text(table.cells.columns, [0, 1, 2])
        == "Base    New\n 3.0\n       22.0\n 7.0  216.0\n"
    )
    assert "70.0% of 10.0 ms" in base.tooltip(2) and base.tooltip(1) == ""


def test_hot_rows_are_marked_on_the_scroll_bar(qtbot):
    apply_theme(False)
    table = CodeTable()
    qtbot.addWidget(table)
    heat = np.zeros(1000)
    heat[750] = 9
    table.set_columns([heat_column("Self", heat, SAMPLES, 9)], heat)
    table.resize(200, 400)
    table.show()
    image = table.verticalScrollBar().grab().toImage()
    hot = [
        y for y in range(image.height()) if image.pixelColor(image.width() // 2, y) == theme().hot
    ]
    assert hot and all(0.68 < y / image.height() < 0.78 for y in hot)


def test_a_long_copy_is_made_between_events_of_the_rows_that_were_selected(qtbot, qapp):
    table, asked = CodeTable(), []
    qtbot.addWidget(table)
    column = TableColumn("N", lambda row: asked.append(row) or Cell(f"{{{row}}}"), 7, right=True)
    table.set_columns([column], np.zeros(3000))
    table.selectAll()
    qapp.clipboard().setText("before")
    table.copy()
    assert len(asked) < 500
    table.set_columns([], np.zeros(0))
    qtbot.waitUntil(lambda: qapp.clipboard().text() != "before")
    rows = ["N", *(f"{{{row}}}" for row in range(3000))]
    assert qapp.clipboard().text().splitlines() == [text.rjust(6) for text in rows]


def test_a_skid_hint_gives_way_to_the_instruction():
    assert fitted_badge("↑ skid?", spare=8) == "↑ skid?"
    assert fitted_badge("↑ skid?", spare=4) == "↑"
    assert fitted_badge("loop 40%", spare=4) == "loop 40%"
