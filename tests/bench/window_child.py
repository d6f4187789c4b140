"""The program itself, which window_script.py joins when the window is shown.

All of its time counts as the program's, so it imports nothing of its own before then.
"""

import sys

from profviewer.__main__ import main


def join_in(script):
    from PySide6.QtWidgets import QApplication

    from tests.bench.window_script import Driver

    def drive_and_run(app):
        (window,) = (each for each in app.topLevelWidgets() if each.isVisible())
        window.driver = Driver(window, script)
        return run()

    run, QApplication.exec = QApplication.exec, drive_and_run


class AtImport:
    """Joins in as the program imports its window, having begun to load and set Qt up."""

    def __init__(self, script):
        self.script = script

    def find_spec(self, name, *_):
        if name == "profviewer.gui.shell.main":
            join_in(self.script)


def run():
    """The arguments are a script and its files."""
    script, *paths = sys.argv[1:]
    sys.meta_path.insert(0, AtImport(script))
    sys.argv[1:] = [*["compare"] * (len(paths) - 1), *paths, "--new-window"]
    sys.exit(main())
