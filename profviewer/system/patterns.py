"""Regular expressions that are compiled on first use, since a command needs few of them."""

from __future__ import annotations

import re
from typing import Any, AnyStr, cast


class _Pending:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, found)
        return found


def lazy_pattern(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Stands for `re.compile`, where only the pattern's own methods are called."""
    return cast("re.Pattern[AnyStr]", _Pending(pattern, flags))
