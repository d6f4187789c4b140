"""What a comparison keeps when its files are read again."""

from __future__ import annotations

from profviewer.analysis.query import Query
from profviewer.analysis.selection import Selection
from profviewer.analysis.weights.kinds import available_weights
from profviewer.diff.comparison import Comparison
from profviewer.diff.difference import Scope
from profviewer.diff.match.threads import Pool
from profviewer.frozen import frozen
from profviewer.gui.compare.page import ComparePage


@frozen()
class CarriedView:
    """A page's filters, sides, selection and view, in terms that fit other recordings too."""

    query: Query
    scope: Scope
    selection: Selection | None
    view: str
    changed_code: bool
    pools: frozenset[tuple[int, Pool]] | None  # of the chosen threads, each with its side

    @classmethod
    def of(cls, page: ComparePage) -> CarriedView:
        query, pools = page.controller.query, page.compare.comparison.thread_pools
        chosen = frozenset(pools[thread] for thread in query.threads)
        return cls(
            query,
            page.compare.scope,
            page.controller.selection,
            page.views.name,
            page.changed_code.isChecked(),
            None if len(query.threads) == len(pools) else chosen,
        )

    def select(self, comparison: Comparison) -> tuple[Query, Scope]:
        default, pools = comparison.default_query(), enumerate(comparison.thread_pools)
        threads = tuple(at for at, pool in pools if pool in (self.pools or ())) or default.threads
        folded = self.query.fold_inlines or default.fold_inlines
        query = self.query.replace(threads=threads, fold_inlines=folded)
        if query.weight not in available_weights(comparison.session.profile, threads):
            query = query.replace(weight=default.weight)
        return query, self.scope

    def show_in(self, page: ComparePage) -> None:
        page.changed_code.setChecked(self.changed_code)
        if self.view in page.views.offered():
            page.views.show_view(self.view)
