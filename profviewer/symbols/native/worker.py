"""Answers requests to the native parsers: in this process, or as a worker, one JSON line each."""

from __future__ import annotations

import functools
import json
import os
import signal
from typing import Any

FLAG = "--symbol-worker"
"""The argument that makes a frozen executable run `serve`."""


class Parsers:
    def answer(self, request: str, arguments: list[Any]) -> dict[str, Any]:
        try:
            if request == "describe":
                from profviewer.symbols.native.images import describe

                return {"result": describe(*arguments)}
            return {"result": getattr(self._indexes, request)(*arguments)}
        except ImportError as error:
            return {"error": f"the package {error.name} is not available on this system"}
        except Exception as error:  # noqa: BLE001 (the libraries raise every kind on bad files)
            return {"error": str(error).partition("\n")[0] or type(error).__name__}

    @functools.cached_property
    def _indexes(self) -> Any:
        from profviewer.symbols.native.lines import Indexes

        return Indexes()


def serve() -> int:
    """Answer until standard input closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parsers = Parsers()
    with os.fdopen(0, "rb") as requests, os.fdopen(os.dup(1), "wb") as replies:
        # What a library prints must not end up among the replies.
        os.dup2(2, 1)
        for line in requests:
            replies.write(json.dumps(parsers.answer(*json.loads(line))).encode() + b"\n")
            replies.flush()
    return 0
