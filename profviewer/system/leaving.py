"""Ending the program on a signal, with no traceback and nothing left behind."""

from __future__ import annotations

import contextlib
import os
import signal
import weakref
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, NoReturn

_ENDING = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]

_finalizers: set[Callable[[], object]] = set()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_finalizers.clear)  # they are the parent's to run


def finalizer(owner: object, clean: Callable[..., object], *arguments: Any) -> Callable[[], object]:
    """Like `weakref.finalize`, which runs at the latest on exit, and also run by `leave`."""

    def run() -> None:
        clean(*arguments)
        _finalizers.discard(pending)

    pending: Callable[[], object] = weakref.finalize(owner, run)
    _finalizers.add(pending)
    return pending


def leave(status: int) -> NoReturn:
    """Run the finalizers and exit, without unwinding."""
    try:
        for pending in list(_finalizers):
            pending()
    finally:
        os._exit(status)


def leave_on_signals() -> None:
    """An exception would not do: raised in an import or in a slot of Qt, it crashes or is lost."""
    _handle(lambda number, _: leave(128 + number))


@contextlib.contextmanager
def unwinding() -> Iterator[None]:
    """Let these signals raise KeyboardInterrupt, for code that has other programs to stop."""
    before = _handle(signal.default_int_handler)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _handle(handler: Callable[[int, FrameType | None], object]) -> dict[int, Any]:
    # What `nohup` ignores stays ignored.
    wanted = [number for number in _ENDING if signal.getsignal(number) != signal.SIG_IGN]
    return {number: signal.signal(number, handler) for number in wanted}
