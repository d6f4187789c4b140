"""The base of frozen dataclasses that are changed by copying."""

from __future__ import annotations

import dataclasses
from typing import Any, Self

from profviewer.frozen import frozen


@frozen(eq=False)
class Record:
    """Gives a frozen dataclass `replace`."""

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)
