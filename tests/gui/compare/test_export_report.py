"""File > Export in a comparison."""

import threading

import pytest
from PySide6.QtWidgets import QFileDialog, QLineEdit

from profviewer.cli.main import main
from profviewer.formats.write import write_profile
from profviewer.gui.start.launch import Launch
from profviewer.report.html.document import HtmlReport
from tests.diff.builds import STEADY, run
from tests.gui.shell_support import CTRL, Key, new_window, press, settle  # noqa: F401


@pytest.fixture
def window(new_window, tmp_path):  # noqa: F811
    base, new = tmp_path / "a.json", tmp_path / "b.json"
    write_profile(run(STEADY | {"main;lex": 100}), base)
    write_profile(run(STEADY | {"main;lex": 900}, build="B"), new)
    window = new_window()
    window.open(Launch(base=(base,), new=(new,)))
    settle()
    return window


def export(window, path):
    window.page.export_view()
    dialog = window.findChild(QFileDialog)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    dialog.accept()
    settle()
    return window.page.banner.label.text()


def test_a_worker_writes_the_page_of_the_windows_filters(window, tmp_path, monkeypatch):
    threads, text = [], HtmlReport.text

    def noted(*arguments):
        threads.append(threading.current_thread())
        return text(*arguments)

    monkeypatch.setattr(HtmlReport, "text", noted)
    window.page.controller.update(search="lex")
    window.page.compare.swap()
    settle()
    assert export(window, tmp_path / "out") == f"Saved {tmp_path / 'out.html'}"
    assert threads and threading.main_thread() not in threads
    sides = (str(tmp_path / name) for name in ("b.json", "a.json"))
    assert main(["diff", *sides, "--search", "lex", "--html", str(tmp_path / "cli.html")]) == 0
    verdicts = [
        (tmp_path / name).read_text("utf-8").split("</section>")[0]
        for name in ("out.html", "cli.html")
    ]
    assert "900.0 → 100.0" in verdicts[0] and verdicts[0] == verdicts[1]


def test_it_refuses_to_replace_a_run(window, tmp_path):
    before = (tmp_path / "a.json").read_bytes()
    assert "it is an input too" in export(window, tmp_path / "a.json")
    assert (tmp_path / "a.json").read_bytes() == before
