"""File > Save As: the profile with its names, and on request with its source and machine code."""

from __future__ import annotations

import os
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QVBoxLayout,
    QWidget,
)

from profviewer.errors import ProfileError
from profviewer.formats.write import write_profile
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.controls import add_widgets, dim_label, push_button
from profviewer.gui.widgets.labels import plain_label
from profviewer.system.progress import Progress
from profviewer.system.storage import is_same_file
from profviewer.text import printable
from profviewer.workspace.code.keep import Packed, pack

_FORMATS = {
    ".json.gz": "JSON, compressed (.json.gz)",
    ".json": "JSON (.json)",
    ".jslb.gz": "JsonSlabs, compressed (.jslb.gz)",
    ".jslb": "JsonSlabs (.jslb), the quickest to open",
}
_Button = QDialogButtonBox.StandardButton


class SaveDialog(QDialog):
    saved = Signal(str)  # a line for the status bar

    def __init__(self, controller: Controller, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Save As")
        self._controller, self._session = controller, controller.session
        self._packed: Packed | None = None
        self._may_replace: Path | None = None
        self._writing = False
        self._job = Job(self)
        self._job.progressed.connect(self._show_progress)
        self._job.failed.connect(self._show_failure)
        self.finished.connect(self._job.cancel)
        self.path, self.format = QLineEdit(str(self._suggestion())), QComboBox()
        self.path.setAccessibleName("File")
        self.path.textChanged.connect(self._follow_name)
        for suffix, title in _FORMATS.items():
            self.format.addItem(title, suffix)
        self.format.activated.connect(self._follow_format)
        self.pack = QCheckBox("&Include source code, machine code and symbols")
        self.pack.toggled.connect(self._gather)
        self.notice, self.files, self.status = (
            plain_label(wrap=True),
            QListWidget(),
            plain_label(wrap=True),
        )
        self.files.setAccessibleName("Source files")
        self.files.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.files.setUniformItemSizes(True)
        self.buttons = QDialogButtonBox(_Button.Save | _Button.Cancel)
        self.buttons.accepted.connect(self._save)
        self.buttons.rejected.connect(self.reject)
        self._lay_out()
        controller.symbols_changed.connect(self._gather)
        self._gather()

    def _lay_out(self) -> None:
        form, layout = QFormLayout(), QVBoxLayout(self)
        browse = push_button("Browse…", self._browse)
        browse.setAutoDefault(False)
        form.addRow("File:", add_widgets(QHBoxLayout(), self.path, browse))
        form.addRow("&Format:", self.format)
        layout.addLayout(form)
        about = dim_label("The file then shows them on a machine that has none of them.", wrap=True)
        add_widgets(layout, self.pack, about, self.notice, self.files, stretch=self.files)
        layout.addStretch()
        add_widgets(layout, self.status, self.buttons)
        self.setMinimumWidth(40 * self.fontMetrics().height())

    def _suggestion(self) -> Path:
        path = self._session.path
        if path is None or str(path) == "-":
            return Path.home() / "profile.json.gz"
        folder = path.parent if os.access(path.parent, os.W_OK) else Path.home()
        return folder / f"{path.name.partition('.')[0]}-saved.json.gz"

    def _suffix(self) -> str:
        return next((each for each in _FORMATS if self.path.text().lower().endswith(each)), "")

    def _follow_name(self) -> None:
        self.status.clear()
        self._may_replace = None
        if self._suffix():
            self.format.setCurrentIndex(self.format.findData(self._suffix()))

    def _follow_format(self) -> None:
        stem = self.path.text()[: len(self.path.text()) - len(self._suffix())]
        self.path.setText(stem + self.format.currentData())

    def _browse(self) -> None:
        kinds = f"Profiles ({' '.join('*' + suffix for suffix in _FORMATS)})"
        if name := QFileDialog.getSaveFileName(self, "Save As", self.path.text(), kinds)[0]:
            self.path.setText(name)
            self._may_replace = Path(name)

    def _gather(self) -> None:
        """Find what would be packed, so that it is seen before anything is written."""
        if self._writing:
            return
        self._job.cancel()
        self._packed, session = None, self._session
        self._list(_embedded(self._controller), ())
        waiting = self._controller.symbolicating
        self._set_ready(not waiting and not self.pack.isChecked())
        self.status.setText("Waiting for symbols…" if waiting else "")
        if self.pack.isChecked() and not waiting:
            self._job.start(lambda progress: pack(session, progress), self._show_packed)

    def _show_packed(self, packed: Packed) -> None:
        self._packed = packed
        self._list(packed.source_files, packed.skipped)
        self.status.setText("" if packed.source_files else "No source file was found to include.")
        self._set_ready(True)

    def _list(self, included: tuple[str, ...], skipped: tuple[str, ...]) -> None:
        count = f"{len(included):,} file{'s' * (len(included) != 1)}"
        self.notice.setText(f"It includes source code: anyone who gets it can read {count}.")
        self.notice.setVisible(bool(included))
        self.files.clear()
        self.files.addItems(
            [*map(printable, included), *(printable(f"Left out: {s}") for s in skipped)]
        )
        self.files.setVisible(self.files.count() > 0)
        self.resize(self.width(), self.sizeHint().height())

    def _save(self) -> None:
        if not self._suffix():
            self._follow_format()
        target, source = (
            Path(os.path.abspath(os.path.expanduser(self.path.text()))),
            self._session.path,
        )
        if source is not None and is_same_file(source, target):
            self.status.setText(
                "That is the open file, which is never changed. Choose another name."
            )
            return
        if os.path.exists(target) and target != self._may_replace:
            self.status.setText(f"{target.name} exists. Save again to replace it.")
            self._may_replace = target
            return
        profile = self._packed.profile if self._packed else self._session.profile

        def write(progress: Progress) -> str:
            write_profile(profile, target, progress)
            return f"Saved {target}"

        self._writing = True
        self._set_ready(False)
        self._job.start(write, self._finish)

    def _finish(self, message: str) -> None:
        self.saved.emit(message)
        self.accept()

    def _set_ready(self, ready: bool) -> None:
        self.buttons.button(_Button.Save).setEnabled(ready)
        self.pack.setEnabled(not self._writing)

    def _show_progress(self, phase: str, fraction: float | None) -> None:
        self.status.setText(f"{phase}…" if fraction is None else f"{phase}… {fraction:.0%}")

    def _show_failure(self, error: ProfileError) -> None:
        self._writing = False
        self._set_ready(self._packed is not None or not self.pack.isChecked())
        self.status.setText(str(error))


def _embedded(controller: Controller) -> tuple[str, ...]:
    """Return the files whose text the profile already holds, and would keep."""
    profile = controller.session.profile
    paths = profile.sources.path[profile.sources.content >= 0].tolist()
    return tuple(
        f"{profile.strings[path]} (already in the profile)" for path in dict.fromkeys(paths)
    )
