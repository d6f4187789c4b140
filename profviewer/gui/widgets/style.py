"""The flat look of headers, tabs and controls, on top of Qt's Fusion style."""

from __future__ import annotations

from string import Template

from profviewer.gui.widgets.theme import Theme, blend
from profviewer.system.paths import resource_path

_SHEET = Template("""
QHeaderView { background: $window; }
QHeaderView::section {
  background: $window; color: $dim; padding: 2px 5px;
  border: none; border-right: 1px solid $border; border-bottom: 1px solid $border;
}
QHeaderView::section:last, QHeaderView::section:only-one { border-right: none; }
QHeaderView::up-arrow, QHeaderView::down-arrow {
  subcontrol-origin: padding; subcontrol-position: top center; width: 9px; height: 5px;
}
QHeaderView::up-arrow { image: url("$icons/sort-up.svg"); }
QHeaderView::down-arrow { image: url("$icons/sort-down.svg"); }
QTabBar { qproperty-drawBase: 0; }
QTabBar::tab {
  background: transparent; color: $dim; padding: 5px 11px 4px 11px;
  border: none; border-bottom: 2px solid transparent;
}
QTabBar::tab:hover { color: $text; background: $hover; }
QTabBar::tab:selected { color: $text; border-bottom-color: $accent; }
QTabBar::tab:selected:focus { background: $selection; }
QTabBar#files::tab { border-left: 1px solid $border; padding: 4px 4px 3px 12px; }
QTabBar#files::tab:selected { background: $base; }
QTabBar#files::close-button { image: url("$icons/close.svg"); subcontrol-position: right; }
QTabBar#files::close-button:hover { background: $border; border-radius: 3px; }
QMenuBar { background: transparent; border: none; }
QMenuBar::item { background: transparent; padding: 5px 9px; }
QMenuBar::item:selected { background: $selection; }
QSplitter::handle { background: $border; }
QSplitter::handle:hover { background: $accent; }
QScrollBar { background: $base; border: none; }
QScrollBar:vertical { width: 12px; }
QScrollBar:horizontal { height: 12px; }
QScrollBar::handle { background: $thumb; border-radius: 3px; margin: 3px; }
QScrollBar::handle:vertical { min-height: 24px; }
QScrollBar::handle:horizontal { min-width: 24px; }
QScrollBar::handle:hover { background: $dim; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0px; height: 0px; border: none; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
QLineEdit, QComboBox, QPushButton {
  background: $base; border: 1px solid $outline; border-radius: 4px; padding: 2px 4px;
}
/* Looking for the desktop's own icon holds the window up for 50 ms. */
QLineEdit { lineedit-clear-button-icon: url("$icons/close.svg"); }
QPushButton { padding: 4px 12px; }
QComboBox { padding: 2px 6px; combobox-popup: 0; }
QComboBox::drop-down { border: none; width: 18px; }
QComboBox::down-arrow { image: url("$icons/sort-down.svg"); width: 9px; height: 5px; }
QComboBox:hover, QPushButton:hover, QPushButton:default { background: $linked; }
QPushButton:pressed { background: $selection; }
QToolButton { border: 1px solid transparent; border-radius: 4px; padding: 1px 2px; margin: 1px 0; }
QTabBar QToolButton { background: $window; margin: 0; }
QToolButton:hover { background: $hover; }
QToolButton:checked:enabled, QToolButton:pressed { background: $selection; }
QLineEdit:focus, QComboBox:focus, QPushButton:focus, QToolButton:focus { border-color: $accent; }
QCheckBox::indicator, QListView::indicator {
  width: 12px; height: 12px; background: $base; border: 1px solid $outline; border-radius: 3px;
}
QCheckBox::indicator:checked, QListView::indicator:checked {
  image: url("$icons/check.svg"); background: #1a6be0; border-color: #1a6be0;
}
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
QProgressBar { background: $border; border: none; border-radius: 3px; }
QProgressBar::chunk { background: $accent; border-radius: 3px; }
QToolTip { background: $base; color: $text; border: 1px solid $border; padding: 3px; }
QFrame#rule { background: $border; }
QPushButton#card {
  background: $base; border: 1px solid $border; border-radius: 6px; text-align: left;
}
QPushButton#card:hover, QPushButton#card:focus { border-color: $accent; background: $linked; }
""")


def style_sheet(theme: Theme) -> str:
    colors = {name: color.name() for name, color in vars(theme).items() if name != "dark"}
    return _SHEET.substitute(
        colors,
        hover=blend(theme.window, theme.border, 0.4).name(),
        outline=blend(theme.border, theme.dim, 0.35).name(),
        thumb=blend(theme.border, theme.dim, 0.3).name(),
        icons=resource_path("icons").as_posix().replace('"', '\\"'),
    )
