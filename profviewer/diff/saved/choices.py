"""The options that shape a comparison's numbers, which a saved one keeps as its defaults."""

from __future__ import annotations

import dataclasses
import re
from dataclasses import field
from types import NoneType
from typing import Any

from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.system.shapes import check
from profviewer.workspace.filters import Filters, Seconds

_RANGES = ("range", "base_range", "new_range")
_SHAPES: dict[str, Any] = {
    "thread": (str, int, [(str, int)]),
    "transforms": (str, [str]),
    "drift": (float, int),
    **{key: [(float, int, NoneType)] for key in _RANGES},
    **dict.fromkeys(("search", "only", "weight", "metric"), str),
    **dict.fromkeys(("regex", "fold_inlines", "idle", "crates", "share"), bool),
}
# A repeated group, or many repeats, can take a regular expression for ever to match.
_MAY_BACKTRACK = re.compile(r"\)[*+{]|(?:[*+?{][^*+?{]*){4}|(?:\([^(]*){9}")


@frozen()
class Choices:
    """The arguments of `report.comparison.select`."""

    filters: Filters = field(default_factory=Filters)
    base_range: Seconds | None = None
    new_range: Seconds | None = None
    share: bool = False
    drift: float | None = None  # in percent

    def over(self, saved: Choices) -> Choices:
        """Return these choices, with the saved ones wherever none is made."""
        own, others = self.to_json(), saved.to_json()
        for group in (("search", "regex"), ("weight", "metric")):
            if group[0] in own or group[1] in own:
                others = {key: value for key, value in others.items() if key not in group}
        if "range" in own:
            others = {key: value for key, value in others.items() if key not in _RANGES}
        if others.get("regex") and _MAY_BACKTRACK.search(search := others.get("search", "")):
            raise ProfileError(
                f"the saved search {search[:200]!r} might never finish. To run it all the same, "
                "give it with --search and --regex"
            )
        return Choices.from_json(others | own)

    def to_json(self) -> dict[str, Any]:
        """Return those that differ from the defaults."""
        defaults = Choices()._flat()
        return {key: value for key, value in self._flat().items() if value != defaults[key]}

    @classmethod
    def from_json(cls, document: Any) -> Choices:
        """Raises ValueError for what `to_json` cannot have given."""
        values = dict(check(document, _SHAPES, "options"))
        if unknown := sorted(values.keys() - _SHAPES.keys()):
            raise ValueError(f"it has an unknown option, {unknown[0]}")
        for key in values.keys() & _RANGES:
            if len(values[key]) != 2:
                raise ValueError(f"options.{key} is not a start and an end")
            values[key] = tuple(values[key])
        names = values.keys() & {each.name for each in dataclasses.fields(Filters)}
        return cls(Filters(**{name: values.pop(name) for name in names}), **values)

    def _flat(self) -> dict[str, Any]:
        values = dataclasses.asdict(self)
        values |= values.pop("filters")
        values["thread"] = None if values["thread"] in ([], ()) else values["thread"]
        return {key: list(v) if isinstance(v, tuple) else v for key, v in values.items()}
