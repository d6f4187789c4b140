"""The colour of a function, wherever it is called."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from profviewer.analysis.engine import structure_of
from profviewer.analysis.owners.coloring import coloring
from profviewer.analysis.view import View
from profviewer.model.table import Ints


def func_colors(view: View) -> Callable[[int], str]:
    """Return what names a function's colour. Its category is that of its outermost call."""

    def compute() -> Ints:
        categories = np.full(len(view.profile.funcs), view.profile.default_category)
        categories[view.nodes.func[::-1]] = view.nodes.category[::-1]
        return categories

    categories = view.engine.cached(("func categories", structure_of(view.query)), compute)
    colors = coloring(view.profile, view.query.colors)
    return lambda func: colors.entry(func, categories.item(func)).color
