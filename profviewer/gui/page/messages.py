"""What a tab shows before it has a page: progress, a choice, or what went wrong."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QApplication,
    QHBoxLayout,
    QListWidget,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from profviewer.gui.widgets.controls import Buttons, add_widgets, dim_label, embolden, push_button
from profviewer.gui.widgets.labels import plain_label
from profviewer.text import printable

_STEPS = 1000


class Message(QWidget):
    """A title, anything else, and buttons, in the middle of the tab."""

    def __init__(self, title: str, body: Sequence[QWidget], buttons: Buttons) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.title = plain_label(printable(title), wrap=True)
        embolden(self.title, 1.3)
        self.buttons: list[QPushButton] = [push_button(*each) for each in buttons]
        middle, actions, outer = QWidget(), QHBoxLayout(), QHBoxLayout(self)
        middle.setMaximumWidth(40 * self.fontMetrics().height())
        for button in self.buttons:
            button.setAutoDefault(True)
            actions.addWidget(button)
        actions.addStretch()
        layout = QVBoxLayout(middle)
        layout.setSpacing(12)
        layout.addStretch(2)
        add_widgets(layout, self.title, *body)
        layout.addLayout(actions)
        layout.addStretch(3)
        outer.addStretch()
        outer.addWidget(middle, 100)
        outer.addStretch()
        self.setFocusProxy(self.buttons[0])


class Loading(Message):
    """The progress of opening, with a button to cancel it."""

    def __init__(self, name: str, cancel: Callable[[], object]) -> None:
        self.phase, self.bar = dim_label("Reading"), QProgressBar()
        self.bar.setAccessibleName("Progress")
        self.bar.setTextVisible(False)
        self.bar.setFixedHeight(8)
        self.bar.setRange(0, _STEPS)
        super().__init__(f"Opening {name}", [self.bar, self.phase], [("Cancel", cancel)])
        self.buttons[0].setShortcut("Esc")

    def show_progress(self, phase: str, fraction: float | None) -> None:
        self.phase.setText(phase)
        self.bar.setMaximum(0 if fraction is None else _STEPS)
        if fraction is not None:
            self.bar.setValue(round(fraction * _STEPS))


class Choice(Message):
    """Asks which part of a file to open."""

    def __init__(
        self,
        title: str,
        choices: Sequence[str],
        choose: Callable[[str], object],
        cancel: Callable[[], object],
    ) -> None:
        self.list = QListWidget()
        self.list.setAccessibleName(title)
        self.list.setUniformItemSizes(True)
        self.list.addItems(list(map(printable, choices)))
        self.list.setCurrentRow(0)

        def chosen() -> None:
            choose(choices[self.list.currentRow()])

        super().__init__(title, [self.list], [("Open", chosen), ("Cancel", cancel)])
        self.list.itemActivated.connect(lambda _: chosen())
        self.setFocusProxy(self.list)


class FailureMessage(Message):
    """Why nothing could be opened, with a button that copies the details after `buttons`."""

    def __init__(self, title: str, fault: str, buttons: Buttons, advice: str = "") -> None:
        self.detail = plain_label(fault[:2000], wrap=True)
        self.detail.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        body = [self.detail, dim_label(advice, wrap=True)] if advice else [self.detail]
        copy = ("Copy Details", partial(QApplication.clipboard().setText, fault))
        super().__init__(title, body, [*buttons, copy])
