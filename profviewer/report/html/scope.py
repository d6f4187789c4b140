"""What a comparison counted, for a reader who has neither its command nor its window."""

from __future__ import annotations

from collections.abc import Iterator

from profviewer.analysis.frame_filters.kinds import FRAME_FILTERS
from profviewer.analysis.transforms.kinds import TRANSFORMS
from profviewer.diff.comparison import Comparison
from profviewer.diff.difference import Difference
from profviewer.diff.stats.drift import DRIFT
from profviewer.report.aligned_words import SIDE_NAMES
from profviewer.text import format_duration, short_name


def scope_facts(comparison: Comparison, difference: Difference) -> Iterator[tuple[str, str]]:
    """Yield a title and a text for where the runs were made, and for each filter in force."""
    query, scope = difference.view.query, difference.scope
    sides = [(name, side ^ scope.swapped) for side, name in enumerate(SIDE_NAMES)]
    if comparison.experiment and comparison.experiment.machine:
        yield "Machine", comparison.experiment.machine
    threads = comparison.joined.profile.threads
    if len(query.threads) < len(threads):
        yield "Threads", ", ".join(sorted({threads[at].name for at in query.threads})) or "none"
    for name, side in sides:
        if span := scope.ranges[side]:
            start, end = max(span[0], 0), span[1]
            until = "the end" if end == float("inf") else format_duration(end)
            yield f"{name} range", f"{format_duration(start)} to {until}"
    if query.search:
        yield "Search (regular expression)" if query.regex else "Search", query.search
    if query.only != "all":
        yield "Frames", FRAME_FILTERS[query.only].title
    for transform in query.transforms:
        yield TRANSFORMS[transform.kind].label, short_name(transform.subject)
    if query.fold_inlines:
        yield "Inlined functions", "folded into their hosts"
    if not query.idle:
        yield "Idle samples", "left out"
    if scope.drift != DRIFT:
        yield "Drift allowed", f"{100 * scope.drift:g}%"
