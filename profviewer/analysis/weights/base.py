"""What a kind of weight is."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from profviewer.analysis.samples import SampleSet
from profviewer.frozen import frozen
from profviewer.model.profile import Profile, Thread


@frozen()
class WeightKind:
    """One way to weigh the stacks of some threads."""

    name: str  # in `--weight` and in saved views
    title: str  # in the window
    offered: Callable[[Profile, Sequence[Thread]], bool]  # whether it means anything for them
    select: Callable[[Profile, tuple[int, ...]], SampleSet]
