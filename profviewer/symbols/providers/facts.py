"""What an extract knows besides its lines and code: all that a comparison of builds asks.

In the extract's JSON these keys may be absent. Names and producers are numbers of its `texts`.
  data       [address, name, offset, is a symbol, base64 content, is code, is writable,
              base64 value, [other name, offset]...]
  producers  [address, producer]
  named      [name, [address, size, name]...]
"""

from __future__ import annotations

import base64
from collections.abc import Callable
from dataclasses import field
from typing import Any

from profviewer.frozen import frozen
from profviewer.symbols.base import Datum, Symbol
from profviewer.system.shapes import check, natural, optional

_SHAPE = {key: [list] for key in ("data", "producers", "named")}


@frozen()
class BuildFacts:
    """Stored answers to `SymbolSource.data`, `producer` and `named`."""

    data: dict[int, Datum] = field(default_factory=dict)
    producers: dict[int, str] = field(default_factory=dict)
    named: dict[str, list[Symbol]] = field(default_factory=dict)

    def joined(self, newer: BuildFacts) -> BuildFacts:
        return BuildFacts(
            self.data | newer.data, self.producers | newer.producers, self.named | newer.named
        )

    def to_json(self, text: Callable[[str], int | None]) -> dict[str, Any]:
        return {
            "data": [
                [
                    *(at, text(d.name), d.offset, d.is_symbol, encoded(d.content), d.is_code),
                    *(d.is_writable, encoded(d.value)),
                    *([text(name), offset] for name, offset in d.other_names),
                ]
                for at, d in self.data.items()
            ],
            "producers": [[at, text(producer)] for at, producer in self.producers.items()],
            "named": [
                [text(name), *([s.address, s.size, text(s.name)] for s in symbols)]
                for name, symbols in self.named.items()
            ],
        }

    @classmethod
    def from_json(cls, document: Any, text: Callable[[Any], str]) -> BuildFacts:
        """The document is untrusted. Raises what `reading` expects."""
        check(document, _SHAPE, "")

        def datum(row: list[Any]) -> Datum:
            name, offset, is_symbol, content, is_code, *rest = row
            is_writable, value, *others = rest or (False, "")
            return Datum(
                *(text(name), natural(offset), bool(is_symbol), decoded(content), bool(is_code)),
                *(bool(is_writable), decoded(value)),
                tuple((text(n), check(at, int, "an offset")) for n, at in _rows(others)),
            )

        return cls(
            {natural(at): datum(row) for at, *row in document.get("data", ())},
            {natural(at): text(producer) for at, producer in document.get("producers", ())},
            {
                text(name): [
                    Symbol(natural(at), optional(natural, size), text(own))
                    for at, size, own in _rows(symbols)
                ]
                for name, *symbols in document.get("named", ())
            },
        )


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def decoded(text: Any) -> bytes:
    return base64.b64decode(check(text, str, "code"), validate=True)


def _rows(value: list[Any]) -> Any:
    return check(value, [list], "a row")
