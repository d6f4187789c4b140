"""The window on a profile that has pairs of caller and callee, and no stacks."""

import pytest
from PySide6.QtWidgets import QLabel

from profviewer.analysis.call_costs import NO_STACKS
from tests.formats.importers import specimens
from tests.gui.shell_support import press, settle


@pytest.fixture
def page(new_window, tmp_path):
    (path := tmp_path / "out.prof").write_bytes(specimens.cprofile())
    return new_window(path).tabs[0].page


def cells(table, *keys):
    model, places = table.model(), [column.key for column in table.cells.columns]
    return [
        tuple(model.index(row, places.index(key)).data() for key in keys)
        for row in range(model.rowCount())
    ]


def test_it_opens_on_the_hot_function_with_its_calls(page):
    pane, keys = page.pane, ("name", "total", "calls")
    assert cells(pane.table, *keys) == [("main", "1,000.0", "1"), ("f", "750.0", "3")]
    assert pane.table.currentIndex().data() == "f"
    assert cells(pane.callers, *keys) == [("main", "750.0", "3")]
    pane.grouping.setCurrentIndex(pane.grouping.findData("file"))
    settle()
    assert [column.key for column in pane.table.cells.columns] == ["self", "self share", "name"]


def test_views_of_stacks_say_that_there_are_none(page):
    (notice,) = (label for label in page.findChildren(QLabel) if label.text() == NO_STACKS)
    assert not notice.isVisible() and not page.timeline.isVisible()
    assert "chart" not in page.views.offered()
    page.views.show_view("tree")
    assert notice.isVisible()


def test_a_transform_is_refused_and_changes_nothing(page):
    page.pane.setFocus()
    press("m")
    settle()
    assert page.banner.isVisible()
    assert page.controller.query.transforms == ()
