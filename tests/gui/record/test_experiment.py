"""File > Run an Experiment…, and the tab of a saved comparison."""

import shutil

from PySide6.QtCore import Qt

from profviewer.gui.compare.tab import SavedComparisonTab
from profviewer.gui.record.experiment import ExperimentDialog
from profviewer.gui.shell.files import launch_for_drop, recent_files
from profviewer.gui.start.launch import Launch
from tests.ab.stand_ins import QUICK, SLOW, attaching_perf
from tests.diff.test_saved import VERSION_1
from tests.gui.record.test_dialog import until
from tests.gui.shell_support import CTRL, Key, new_window, press, settle  # noqa: F401
from tests.record.stand_ins import tools, work  # noqa: F401


def test_an_experiment_opens_its_comparison(new_window, tools):  # noqa: F811
    attaching_perf(tools)
    tools.script("app", "exit 0")
    window = new_window()
    press(Key.Key_R, held=CTRL | Qt.KeyboardModifier.ShiftModifier)
    dialog = window.findChild(ExperimentDialog)
    dialog.kind.setCurrentIndex(1)
    for field, text in zip((*dialog.revisions, dialog.command), ("v1", "v2", "app"), strict=True):
        field.setText(text)
    assert dialog.order().arguments == ["ab", "--git", "v1", "v2", "--", "app"]
    dialog.kind.setCurrentIndex(0)
    dialog.commands[0].setText(f"app {QUICK}")
    assert not dialog.start_button.isEnabled()
    dialog.commands[1].setText(f"app {SLOW}")
    dialog.start_button.click()
    until(lambda: window.page or dialog.banner.isVisible())
    settle()
    assert window.tab.name == "app.pvcmp" and " s: total " in dialog.console.toPlainText()


def test_a_saved_comparison_opens_once_with_its_options(new_window, tmp_path):  # noqa: F811
    path = shutil.copy(VERSION_1, tmp_path / "renamed")
    window = new_window(path)
    window.open(Launch((path,)))
    (tab,) = window.tabs
    assert isinstance(tab, SavedComparisonTab) and tab.page.controller.query.fold_inlines
    assert recent_files()[0] == path
    assert launch_for_drop([path, VERSION_1]) == Launch((path, VERSION_1))
