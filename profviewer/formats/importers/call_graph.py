"""Tables for profilers that count and time every call, and keep no order of events."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from profviewer.model.builder import ProfileBuilder
from profviewer.model.metric import CALLS, Metric
from profviewer.model.profile import Meta, Profile, Thread
from profviewer.model.table import Floats, Ints
from profviewer.model.tables import Samples


def cost_table(
    metric: Metric, stack: Ints, own: Floats, total: Floats | None, call_cost: Floats
) -> Samples:
    """Make the rows that have any cost. `total` is None if the stacks are whole."""
    kept = (own != 0) | (call_cost != 0) | (False if total is None else total != 0)
    return Samples(
        time=np.zeros(np.count_nonzero(kept)),
        stack=stack[kept],
        weight=own[kept],
        total=None if total is None else total[kept],
        call_cost=call_cost[kept],
        metric=metric,
    )


def count_table(stack: Ints, calls: Floats, *, whole: bool = False) -> Samples:
    """Make the metric `calls`. Each stack ends in the function that was called."""
    return cost_table(CALLS, stack, calls, None if whole else calls, calls)


def call_graph_profile(
    builder: ProfileBuilder, threads: Sequence[Thread], meta: Meta, **fields: Any
) -> Profile:
    meta = meta.replace(interval=0.0, recorded_range=(0.0, 1.0))
    return builder.build(meta=meta, threads=tuple(threads), **fields)
