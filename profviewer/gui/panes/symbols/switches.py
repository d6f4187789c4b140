"""The switches that allow downloads."""

from __future__ import annotations

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QWidget

from profviewer.gui.settings.servers import DEBUGINFOD, SERVERS, USE_SERVERS
from profviewer.gui.settings.store import settings
from profviewer.gui.widgets.controls import ElidedLabel, dim_label
from profviewer.symbols.base import SymbolOptions
from profviewer.symbols.find.servers import debuginfod_urls, is_web_address, without_login

_PRIVACY = (
    "A server that is turned on learns the names and build ids of libraries that lack symbols."
)


class ServerSwitches(QWidget):
    changed = Signal(bool, object)  # whether to ask debuginfod, and the symbol servers to ask

    def __init__(self, options: SymbolOptions, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.debuginfod = QCheckBox("Ask debuginfod", self)
        self.use_servers = QCheckBox("Ask symbol servers", self)
        self.addresses = QLineEdit(self)
        self.hint = dim_label(_PRIVACY, wrap=True)
        urls = " ".join(map(without_login, debuginfod_urls()))
        self.debuginfod.setChecked(options.debuginfod)
        self.use_servers.setChecked(bool(options.servers))
        self.addresses.setText(" ".join(options.servers or settings().list_of(SERVERS, str)))
        self.addresses.setPlaceholderText("Addresses, separated by spaces")
        self.addresses.setAccessibleName("Symbol server addresses")
        self._in_use = options.debuginfod, options.servers

        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.debuginfod, 0, 0)
        layout.addWidget(ElidedLabel(urls or "DEBUGINFOD_URLS names no server", dim=True), 0, 1)
        layout.addWidget(self.use_servers, 1, 0)
        layout.addWidget(self.addresses, 1, 1)
        layout.addWidget(self.hint, 2, 0, 1, 2)
        layout.setColumnStretch(1, 1)
        self.debuginfod.toggled.connect(self._store_debuginfod)
        self.use_servers.toggled.connect(self._store_servers)
        self.addresses.editingFinished.connect(self._store_edited_servers)

    # Each switch stores only itself: the other may be on for this run alone, by a flag.

    def _store_debuginfod(self) -> None:
        settings().set(DEBUGINFOD, self.debuginfod.isChecked())
        self._announce()

    def _store_edited_servers(self) -> None:
        if self.addresses.isModified():
            self._store_servers()

    def _store_servers(self) -> None:
        settings().set(USE_SERVERS, self.use_servers.isChecked())
        settings().set(SERVERS, self.addresses.text().split())
        self._announce()

    def _announce(self) -> None:
        typed = self.addresses.text().split()
        wrong = [address for address in typed if not is_web_address(address)]
        self.hint.setText(f"{wrong[0]} is not an http or https address." if wrong else _PRIVACY)
        servers = tuple(filter(is_web_address, typed)) if self.use_servers.isChecked() else ()
        if (chosen := (self.debuginfod.isChecked(), servers)) != self._in_use:
            self._in_use = chosen
            self.changed.emit(*chosen)
