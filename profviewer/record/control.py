"""The pipes of `perf record --control`, which tell when perf is ready and when it is gone."""

from __future__ import annotations

import os
import select

_READY_SECONDS = 20


class Control:
    """Close it when perf has ended."""

    def __init__(self) -> None:
        commands, self._commands = os.pipe()
        self._answers, answers = os.pipe()
        self.theirs: tuple[int, ...] = commands, answers
        os.write(self._commands, b"enable\n")

    def wait_until_ready(self) -> bool:
        """Call it once perf is started. False if it ends, or hangs, without enabling its events."""
        self._close_theirs()
        poll = select.poll()
        poll.register(self._answers, select.POLLIN)
        return bool(poll.poll(1000 * _READY_SECONDS)) and os.read(self._answers, 64).startswith(
            b"ack"
        )

    def wait_until_gone(self) -> None:
        """A script around perf may end before perf has finished the file."""
        self._close_theirs()
        while os.read(self._answers, 64):
            pass

    def close(self) -> None:
        self._close_theirs()
        os.close(self._commands)
        os.close(self._answers)

    def _close_theirs(self) -> None:
        for descriptor in self.theirs:
            os.close(descriptor)
        self.theirs = ()
