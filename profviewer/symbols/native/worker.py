"""Answers requests to the native parsers, in this process or in a worker."""

from __future__ import annotations

import functools
from typing import Any

from profviewer.system.bugs import BUGS

FLAG = "--symbol-worker"


class Parsers:
    """Dispatches a request to LIEF or symbolic, importing each on first use."""

    def answer(self, request: str, arguments: list[Any]) -> list[Any]:
        """Return "result" and the value, or "error" and why the file cannot be read."""
        try:
            if request == "describe":
                from profviewer.symbols.native.images import describe

                return ["result", describe(*arguments)]
            if request == "demangle":
                from profviewer.symbols.native.itanium import demangle

                return ["result", demangle(*arguments)]
            return ["result", getattr(self._indexes, request)(*arguments)]
        except ImportError as error:
            return ["error", f"the package {error.name} is not available on this system"]
        except BUGS:
            raise
        except Exception as error:  # noqa: BLE001 (the libraries raise many kinds on bad files)
            return ["error", str(error).partition("\n")[0] or type(error).__name__]

    @functools.cached_property
    def _indexes(self) -> Any:
        from profviewer.symbols.native.lines import Indexes

        return Indexes()


def serve() -> int:
    from profviewer.system.child import serve_requests

    parsers = Parsers()
    return serve_requests(lambda send, *request: send(*parsers.answer(*request)))
