"""The theme and text size: the system's, unless the user has chosen."""

from __future__ import annotations

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication

from profviewer.gui.runtime.single import of_application
from profviewer.gui.settings.store import settings
from profviewer.gui.widgets.style import style_sheet
from profviewer.gui.widgets.theme import apply_theme, theme

THEMES = {"system": "Follow the System", "light": "Light", "dark": "Dark"}
_STEPS = range(-3, 13)


class Appearance(QObject):
    """Applies and stores the choice of theme and text size. Get it from `appearance()`."""

    def __init__(self, app: QApplication) -> None:
        super().__init__(app)
        self._app = app
        self._usual_size = app.font().pointSizeF()
        self._applied: tuple[bool, int] | None = None
        app.styleHints().colorSchemeChanged.connect(self._follow_system)
        self._system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark

    @property
    def theme_name(self) -> str:
        name = settings().get("appearance.theme", "system")
        return name if name in THEMES else "system"

    @property
    def text_step(self) -> int:
        return min(max(settings().get("appearance.text_step", 0), _STEPS[0]), _STEPS[-1])

    def choose_theme(self, name: str) -> None:
        settings().set("appearance.theme", name)
        self.apply()

    def choose_text_step(self, step: int) -> None:
        settings().set("appearance.text_step", step if step in _STEPS else self.text_step)
        self.apply()

    def apply(self) -> None:
        dark = self._system_is_dark if self.theme_name == "system" else self.theme_name == "dark"
        if self._applied == (dark, self.text_step) and theme().dark == dark:
            return
        self._applied = dark, self.text_step
        # Widgets keep their old font and palette while a style sheet is in force.
        self._app.setStyleSheet("")
        apply_theme(dark)
        font = QFont(self._app.font())
        font.setPointSizeF(self._usual_size * 1.1**self.text_step)
        self._app.setFont(font)
        self._app.setStyleSheet(style_sheet(theme()))

    def _follow_system(self, scheme: Qt.ColorScheme) -> None:
        self._system_is_dark = scheme == Qt.ColorScheme.Dark
        self.apply()


def appearance() -> Appearance:
    return of_application(Appearance)
