"""A seeded random walk over the window, which may raise nothing and must come to rest.

For a long one: WALK_STEPS=5000 WALK_SEED=7 pytest tests/gui/shell/test_random_walk.py
"""

import os
import random
import time

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMenu, QWidget

from profviewer.gui.panes.code import source_panel
from profviewer.gui.start.launch import Launch, demo
from profviewer.symbols.find.servers import Servers
from tests.gui.shell_support import CTRL, SHIFT, Key, settle
from tests.support import recording

STEPS, SEED = int(os.environ.get("WALK_STEPS", 40)), int(os.environ.get("WALK_SEED", 1))
LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLAIN = Qt.KeyboardModifier.NoModifier
KEYS = [getattr(Key, f"Key_{name}") for name in (
    "Up", "Down", "Left", "Right", "Home", "End", "PageUp", "PageDown", "Return", "Escape", "Tab",
    "Space", "Backspace", "Asterisk", "Plus", "Minus", "ParenLeft", *"ABCDFHIJMNPRSWZ",
)]  # fmt: skip
AVOIDED = ("…", "Quit", "Close Tab", "Demo")


class Walk:
    """Steps do not wait for each other, so some come in the middle of a drag or a job."""

    def __init__(self, window, seed):
        self.window, self.screen, self.rng = window, window.windowHandle(), random.Random(seed)
        self.at, self.is_dragging = QPoint(), False

    def step(self):
        steps = {self.drag: 8, self.move: 5, self.click: 4, self.double_click: 2, self.wheel: 2}
        steps |= {self.key: 5, self.command: 6, self.menu: 2, self.resize: 1, settle: 3}
        self.rng.choices(list(steps), list(steps.values()))[0]()
        QCoreApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        time.sleep(0.001)  # the workers' turn
        for widget in QApplication.topLevelWidgets():
            if isinstance(widget, QDialog | QMenu) and widget.isVisible():
                widget.close()
        self.window.activateWindow()

    def held(self):
        return self.rng.choice([PLAIN, PLAIN, PLAIN, SHIFT, CTRL])

    def move(self):
        """By widget, since small ones would hardly be hit, and with large ones preferred."""
        shown = [w for w in self.window.tab.findChildren(QWidget) if w.isVisible()]
        (widget,) = self.rng.choices(shown, [(w.width() * w.height()) ** 0.5 + 1 for w in shown])
        x, y = (self.rng.randint(0, side) for side in widget.size().toTuple())
        self.at = self.window.mapFromGlobal(widget.mapToGlobal(QPoint(x, y)))
        QTest.mouseMove(self.screen, self.at)

    def drag(self):
        """Begin one, or end the one under way."""
        self.move()
        act = QTest.mouseRelease if self.is_dragging else QTest.mousePress
        act(self.screen, LEFT, self.held(), self.at)
        self.is_dragging = not self.is_dragging
        self.at += QPoint(self.rng.randint(-90, 90), self.rng.randint(-20, 20))
        QTest.mouseMove(self.screen, self.at)

    def click(self):
        self.move()
        QTest.mouseClick(self.screen, LEFT, self.held(), self.at)
        self.is_dragging = False

    def double_click(self):
        self.move()
        QTest.mouseDClick(self.screen, LEFT, PLAIN, self.at)
        self.is_dragging = False

    def wheel(self):
        self.move()
        turn = QPoint(0, self.rng.choice([-600, -120, 120, 600]))
        QTest.wheelEvent(self.screen, self.at, turn, QPoint(), self.held())

    def key(self):
        QTest.keyClick(self.screen, self.rng.choice(KEYS), self.rng.choice([PLAIN, PLAIN, SHIFT]))

    def command(self):
        offered = self.window.menus.commands()
        self.rng.choice([a for menu, a in offered if _is_safe(menu + a.text())]).trigger()

    def menu(self):
        self.move()
        QTest.mouseClick(self.screen, RIGHT, PLAIN, self.at)
        if isinstance(menu := QApplication.activePopupWidget(), QMenu):
            menu.close()
            if actions := [a for a in menu.actions() if a.isEnabled() and _is_safe(a.text())]:
                self.rng.choice(actions).trigger()

    def resize(self):
        self.window.resize(self.rng.randint(500, 1500), self.rng.randint(400, 900))


def _is_safe(title):
    return not any(word in title.replace("&", "") for word in AVOIDED)


@pytest.mark.parametrize("name", ["native", "compare"] + ["jit", "firefox"] * (STEPS > 100))
def test_a_random_walk(new_window, monkeypatch, name):
    monkeypatch.setattr(Servers, "download", lambda *_: False)
    monkeypatch.setattr(source_panel, "start_detached", lambda _: None)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: ("", ""))
    window = new_window()
    window.open(Launch((recording(name, "shutdown.json.gz"),)) if name == "firefox" else demo(name))
    settle()
    walk = Walk(window, f"{name} {SEED}")
    for _ in range(STEPS):
        walk.step()
    walk.click()
    settle()
    assert window.page is not None and "internal error" not in (window.tab.error or "")
