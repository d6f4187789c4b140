"""Receiving the files of later launches; see `start.handover` for the other end."""

from __future__ import annotations

import os
import sys

from PySide6.QtCore import QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from profviewer.gui.start.handover import ACCEPTED, MAX_MESSAGE, TOKEN_VARIABLE, Handover, decode


class Listener(QObject):
    """The local socket on which the window receives files to open."""

    launched = Signal(object)  # a Launch

    def __init__(self, address: str, parent: QObject) -> None:
        """Replaces any socket at the address: it did not answer, so its window is gone."""
        super().__init__(parent)
        self._server = QLocalServer(self)
        # Elsewhere the socket's folder keeps other users out.
        if sys.platform == "win32":
            self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept)
        QLocalServer.removeServer(address)
        self._server.listen(address)

    def _accept(self) -> None:
        while (connection := self._server.nextPendingConnection()) is not None:
            connection.disconnected.connect(connection.deleteLater)
            connection.readyRead.connect(lambda c=connection: self._read(c))

    def _read(self, connection: QLocalSocket) -> None:
        if connection.canReadLine():
            handover = decode(bytes(connection.readLine().data()))
            if handover is not None:
                connection.write(ACCEPTED)
                connection.flush()
                self._deliver(handover)
            connection.disconnectFromServer()
        elif connection.bytesAvailable() > MAX_MESSAGE:
            connection.abort()

    def _deliver(self, handover: Handover) -> None:
        # Qt looks for the token here when a window asks to be activated. It is good only once.
        os.environ[TOKEN_VARIABLE] = handover.token
        try:
            self.launched.emit(handover.launch)
        finally:
            os.environ.pop(TOKEN_VARIABLE, None)
