"""The dialog that runs an experiment on two commands or two git revisions."""

from __future__ import annotations

from PySide6.QtWidgets import QCheckBox, QComboBox, QSpinBox, QWidget

from profviewer.diff.saved.kind import SUFFIX
from profviewer.gui.record.running import HINT, Order, RunDialog, text_field
from profviewer.gui.widgets.controls import dim_label
from profviewer.record.outputs import folder_for_revisions
from profviewer.record.program import split_command

_SIDE_ROWS, _GIT_ROWS = range(1, 3), range(3, 7)


class ExperimentDialog(RunDialog):
    """Runs `profviewer ab`."""

    def __init__(self, parent: QWidget) -> None:
        promise = "The runs will be saved as one file, and compared in a tab."
        super().__init__(parent, "Experiment", "Start", promise)
        self.kind = QComboBox()
        self.kind.addItems(["Two commands", "Two git revisions"])
        self.commands = text_field("./old/app input.txt"), text_field("./new/app input.txt")
        self.revisions = text_field("main"), text_field("HEAD")
        self.build, self.command = text_field("make"), text_field("./app input.txt")
        self.budget = QSpinBox(maximum=86_400, singleStep=30, suffix=" s")
        self.budget.setSpecialValueText("Automatic")
        self.duet = QCheckBox("Run both at once, as a &duet")
        what = dim_label("Records them in pairs until the difference is known")
        self.add_row("Co&mpare", self.kind, what, wide=what)
        self.add_row("&Base", self.commands[0])
        self.add_row("&New", self.commands[1])
        self.add_row("Ba&se revision", self.revisions[0])
        self.add_row("Ne&w revision", self.revisions[1])
        self.add_row("B&uild", self.build)
        self.add_row("&Run", self.command)
        self.rows.addRow("", dim_label(HINT))
        self.add_folder_row()
        early = dim_label("It ends sooner once it has the answer, or at Stop")
        self.add_row("&Time limit", self.budget, early, wide=early)
        caveat = dim_label("Far more precise, if the two share no port or file")
        self.add_row("", self.duet, caveat, wide=caveat)
        self.kind.currentIndexChanged.connect(self.refresh)
        self.begin_at(self.commands[0])

    def is_filled_in(self) -> bool:
        fields = (*self.revisions, self.command) if self._is_git else self.commands
        return all(field.text().strip() for field in fields)

    def order(self) -> Order:
        arguments = ["ab", *["--duet"] * self.duet.isChecked()]
        arguments += [f"--budget={self.budget.value()}"] * bool(self.budget.value())
        commands = [field.text() for field in ((self.command,) if self._is_git else self.commands)]
        if self._is_git:
            arguments += ["--git", *(field.text().strip() for field in self.revisions)]
            arguments += [f"--build={self.build.text()}"] * bool(self.build.text().strip())
        program = split_command(commands[0])[0]
        elsewhere = folder_for_revisions() if self._is_git else None
        return Order([*arguments, "--", *commands], program, SUFFIX, elsewhere)

    def refresh(self) -> None:
        super().refresh()
        for row in (*_SIDE_ROWS, *_GIT_ROWS):
            self.rows.setRowVisible(row, (row in _GIT_ROWS) == self._is_git)

    @property
    def _is_git(self) -> bool:
        return self.kind.currentIndex() == 1
