"""The base of frozen dataclasses that are changed by copying."""

from __future__ import annotations

import dataclasses
from typing import Any, Self

from profviewer.frozen import frozen

_FIELD_NAMES: dict[type, dict[str, None]] = {}


@frozen(eq=False)
class Record:
    """Gives a frozen dataclass `replace`."""

    def replace(self, **changes: Any) -> Self:
        """Do what `dataclasses.replace` does, in a third of its time."""
        names, own = field_names(type(self)), self.__dict__
        if not changes.keys() <= names.keys():
            raise TypeError(f"{type(self).__name__} has the fields {[*names]}, not {[*changes]}")
        changed = object.__new__(type(self))
        # Whatever is not a field was worked out from the old ones.
        fields = own if len(own) == len(names) else {name: own[name] for name in names}
        changed.__dict__.update(fields, **changes)
        changed.__post_init__()
        return changed

    def __post_init__(self) -> None:
        """Runs on each new record, for a subclass to check or convert its fields."""


def field_names(kind: Any) -> dict[str, None]:
    """Return the fields of a dataclass, in order."""
    if kind not in _FIELD_NAMES:
        _FIELD_NAMES[kind] = dict.fromkeys(field.name for field in dataclasses.fields(kind))
    return _FIELD_NAMES[kind]
