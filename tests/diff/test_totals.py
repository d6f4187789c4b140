"""Each side's total weight by function, which is found without call nodes."""

from collections import Counter

import numpy as np
import pytest

from profviewer.analysis.query import Transform
from profviewer.analysis.tree.ranges import RowIndex
from profviewer.diff.comparison import Comparison
from profviewer.workspace.session import Session
from tests.analysis import reference


@pytest.mark.parametrize("seed", range(30))
def test_stack_rows_count_a_sample_once_for_each_label_on_its_path(seed):
    random = np.random.default_rng(seed)
    count, chained = random.integers(1, 200), random.random()
    parent = [r - 1 if random.random() < chained else random.integers(-1, r) for r in range(count)]
    label, ends = random.integers(0, 6, count), random.integers(-1, count, 80)
    weights, expected = random.integers(-3, 9, 80).astype(float), Counter()
    for row, weight in zip(ends, weights, strict=True):
        labels = set()
        while row >= 0:
            labels.add(label[row])
            row = parent[row]
        expected.update(dict.fromkeys(labels, weight))
    index = RowIndex(np.array(parent, np.int32), label.astype(np.int32), ends)
    totals = index.label_totals(index.tip_weights(weights), 6)
    assert totals.tolist() == [expected[each] for each in range(6)]


@pytest.mark.parametrize("kind", [None, "focus-function", "merge-function", "collapse-recursion"])
@pytest.mark.parametrize("seed", range(4))
def test_they_equal_those_of_the_joined_call_nodes(seed, kind):
    runs = [Session(reference.random_profile(4 * seed + run)) for run in range(3)]
    comparison = Comparison(runs[:2], runs[2:])
    # One of the runs has no thread here.
    threads = np.flatnonzero(comparison.joined.thread_run != seed % 3)
    query = comparison.default_query().replace(threads=tuple(threads.tolist()))
    if kind is not None:
        view = comparison.session.view(query)
        key = view.funcs.key(view.functions.label.item(view.functions.total.argmax()))
        query = query.transformed(Transform(kind, (key,)))
    difference = comparison.difference(query)
    assert np.any(difference.function_totals)
    for totals, side in zip(difference.function_totals, difference.sides, strict=True):
        expected = np.zeros(len(totals))
        expected[side.functions.label] = side.functions.total
        assert totals == pytest.approx(expected)
