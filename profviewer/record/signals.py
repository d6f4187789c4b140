"""Catching the signals that are meant for the recorded program."""

from __future__ import annotations

import collections
import contextlib
import signal
import subprocess
import threading
from collections.abc import Iterator
from typing import NamedTuple

from profviewer.record.processes import blocking

_GROUP_SECONDS = 0.2


class Caught(NamedTuple):
    """A signal that was sent to us."""

    number: int
    to_group: bool  # as from the terminal, so that the program has it already


class Signals:
    """The signals that arrive while `catching` is in force."""

    def __init__(self) -> None:
        self.received: list[int] = []
        self.arrived = threading.Event()
        self._waiting: collections.deque[int] = collections.deque()
        self._witness: subprocess.Popen[bytes] | None = None

    @contextlib.contextmanager
    def catching(self) -> Iterator[Signals]:
        """Call it on the main thread."""
        numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT]
        numbers += [signal.SIGUSR1, signal.SIGUSR2]
        # What `nohup` ignores stays ignored.
        wanted = [n for n in numbers if n == signal.SIGINT or signal.getsignal(n) != signal.SIG_IGN]
        before = {number: signal.signal(number, self._note) for number in wanted}
        try:
            self._new_witness()
            yield self
        finally:
            self._dismiss_witness()
            for number, handler in before.items():
                signal.signal(number, handler)

    def take(self) -> Caught | None:
        """Return the oldest signal that has not been taken."""
        if not self._waiting:
            return None
        number, to_group = self._waiting.popleft(), False
        if self._witness is not None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                to_group = self._witness.wait(_GROUP_SECONDS) == -number
                self._new_witness()
        # `timeout` signals us and then our group, and quick repeats have had one witness.
        while number in self._waiting:
            self._waiting.remove(number)
        # The witness would dump core at SIGQUIT, which comes from the terminal as a rule.
        return Caught(number, to_group or number == signal.SIGQUIT)

    def _note(self, number: int, _: object) -> None:
        self.received.append(number)
        self._waiting.append(number)
        if not self.arrived.is_set():  # a second signal may come while the first holds its lock
            self.arrived.set()

    def _new_witness(self) -> None:
        """A handler is not told who else got its signal. An idle child dies of the group's."""
        self._dismiss_witness()
        quiet = subprocess.DEVNULL
        # Without a witness, every signal is passed on.
        with blocking([signal.SIGQUIT]), contextlib.suppress(OSError):
            self._witness = subprocess.Popen(
                ["/bin/cat"], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet
            )

    def _dismiss_witness(self) -> None:
        if self._witness is not None:
            self._witness.kill()
            self._witness.communicate()
            self._witness = None
