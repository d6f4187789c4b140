"""Run `profviewer demo NAME`, and fail unless it shows source and assembly."""

from __future__ import annotations

import os
import sys

if sys.platform != "win32":  # where the offscreen platform has no fonts
    os.environ["QT_QPA_PLATFORM"] = "offscreen"

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QAbstractButton, QApplication, QTableView

from profviewer.cli.main import main
from profviewer.gui.app import application
from profviewer.gui.screenshot import settle

# A piece of source and an instruction from the function that each demo opens on.
EXPECTED = {
    "native": ("T pair_energy(", "sqrtss"),
    "jit": ("function mandelbrot(size: number)", "vmulsd"),
    "compare": ("Grid::neighbours(", "sqrtss"),
}


def shown_text() -> str:
    tables = [w for w in QApplication.allWidgets() if isinstance(w, QTableView) and w.isVisible()]
    return "\n".join(
        str(model.index(row, column).data())
        for model in (table.model() for table in tables)
        for row in range(model.rowCount())
        for column in range(model.columnCount())
    )


def check(name: str) -> int:
    missing = list(EXPECTED[name])

    def look() -> None:
        try:
            settle()
            # A low window shows only one listing of a comparison.
            for widget in QApplication.allWidgets():
                is_toggle = isinstance(widget, QAbstractButton) and widget.text() == "Assembly"
                if is_toggle and not widget.isChecked():
                    widget.click()
            settle()
            text = shown_text()
            missing[:] = [wanted for wanted in missing if wanted not in text]
        finally:
            QApplication.closeAllWindows()

    QTimer.singleShot(0, application(), look)
    status = main(["demo", name, "--new-window"])
    if missing:
        print(f"The {name} demo does not show {missing}", file=sys.stderr)
    return status or len(missing)


if __name__ == "__main__":
    sys.exit(check(sys.argv[1]))
