"""What a frame filter is."""

from __future__ import annotations

from collections.abc import Callable

from profviewer.frozen import frozen
from profviewer.model.profile import Profile
from profviewer.model.table import Bools


@frozen()
class FrameFilter:
    """Removes frames from every stack, so that their self weight goes to a caller that stays."""

    name: str  # in `--only` and in saved views
    title: str  # in the window
    shown: Callable[[Profile], Bools]  # marks the functions that stay
