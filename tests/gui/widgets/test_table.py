import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from profviewer.gui.widgets.table.columns import Cell, SortOrder, TableColumn, by_text
from profviewer.gui.widgets.table.numbers import share_column, weight_column
from profviewer.gui.widgets.table.view import TableView
from profviewer.model.metric import SAMPLES, Metric

NAMES = ("b", "C", "a")
TIME, MISSES = np.array([5.0, -9.0, 0.0]), np.array([1.0, 2.0, 7.0])
NAME = TableColumn(
    "Name", lambda at: Cell(NAMES[at]), 9, key="name", sort_values=by_text(NAMES.__getitem__)
)
ONE_METRIC = [weight_column("time", "Time", TIME.take, SAMPLES, 14), NAME]
TWO_METRICS = [
    ONE_METRIC[0],
    weight_column("misses", "Misses", MISSES.take, Metric.of_unit("events"), 10),
    share_column("misses share", MISSES.take, 10),
    NAME,
]


def show(table, columns):
    table.cells.set_table(columns, table.order.sort(columns, np.arange(len(NAMES))))


@pytest.fixture
def table(qtbot):
    table = TableView("Table")
    qtbot.addWidget(table)
    table.order = SortOrder("time", descending=True)
    table.order_changed.connect(lambda: show(table, table.cells.columns))
    show(table, ONE_METRIC)
    table.show()
    return table


def names(table):
    return "".join(NAMES[item] for item in table.cells.items)


def click_header(table, place):
    header = table.horizontalHeader()
    point = QPoint(header.sectionPosition(place) + 20, 8)
    QTest.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=point)


def test_numbers_start_with_the_largest_and_words_with_the_first(table, qtmodeltester):
    qtmodeltester.check(table.cells)
    assert names(table) == "Cba"
    for place, expected in ((1, "abC"), (1, "Cba"), (0, "Cba"), (0, "abC")):
        click_header(table, place)
        assert names(table) == expected


def test_the_order_stays_with_its_column_when_others_come_and_go(table):
    click_header(table, 1)
    show(table, TWO_METRICS)
    assert (names(table), table.horizontalHeader().sortIndicatorSection()) == ("abC", 3)
    table.sort_by(2)
    assert [table.cells.index(row, 2).data() for row in range(3)] == ["70.0%", "20.0%", "10.0%"]
    show(table, ONE_METRIC)
    assert (names(table), table.horizontalHeader().sortIndicatorSection()) == ("Cba", 0)


def test_a_column_without_a_key_does_not_sort(table):
    show(table, [ONE_METRIC[0], TableColumn("Notes", lambda _: Cell(), 9)])
    click_header(table, 1)
    assert (table.order.key, table.horizontalHeader().sortIndicatorSection()) == ("time", 0)


def test_a_width_that_the_user_chose_outlives_new_rows(table):
    table.setColumnWidth(0, 222)
    show(table, ONE_METRIC)
    assert table.columnWidth(0) == 222


def test_only_visible_rows_are_computed_and_all_at_once(table):
    asked = []
    column = weight_column("n", "N", lambda items: asked.append(len(items)) or items, SAMPLES, 9)
    table.cells.set_table([column], range(1_000_000))
    table.grab()
    assert asked == [len(table.visible_rows())]


def test_only_the_user_chooses_and_opens_items(table):
    chosen, opened = [], []
    table.item_chosen.connect(chosen.append)
    table.item_opened.connect(opened.append)
    table.set_current(0)
    for key in (Qt.Key.Key_Down, Qt.Key.Key_End, Qt.Key.Key_Return):
        QTest.keyClick(table, key)
    assert (chosen, opened) == ([0, 2], [2])
