import numpy as np
import pytest

from profviewer.model import forest
from profviewer.model.table import distinct_rows, follow


def lineage(parent, row):
    while row >= 0:
        yield row
        row = parent[row]


@pytest.mark.parametrize("block", [1, 7, 1000])
@pytest.mark.parametrize("seed", range(5))
def test_walks_agree_with_following_parents(seed, block, monkeypatch):
    monkeypatch.setattr(forest, "BLOCK", block)
    rng, count = np.random.default_rng(seed), 120
    parent = np.maximum(np.arange(count) - rng.geometric(0.3, count), -1).astype(np.int32)
    values, flagged = rng.integers(-9, 9, count), rng.random(count) < 0.1
    lines = [list(lineage(parent, row)) for row in range(count)]
    chosen = rng.integers(-1, count, 4)

    assert forest.depths(parent).tolist() == [len(line) - 1 for line in lines]
    assert forest.sum_down(parent, values).tolist() == [values[line].sum() for line in lines]
    below = [sum(values[r] for r in range(count) if row in lines[r]) for row in range(count)]
    assert forest.sum_up(parent, values).tolist() == below
    nearest = [next((row for row in line if flagged[row]), -1) for line in lines]
    assert forest.nearest(parent, flagged).tolist() == nearest
    (ranks,) = forest.Runs(parent).nearest_ranks(flagged, np.arange(-1, count))
    assert follow(np.flatnonzero(flagged), ranks).tolist() == [-1, *nearest]
    marked = {row for start in chosen for row in lineage(parent, start)}
    assert set(np.flatnonzero(forest.with_ancestors(parent, chosen))) == marked


def test_none_is_not_the_last_row():
    assert follow(np.array([5, 6]), np.array([1, -1, 0])).tolist() == [6, -1, 5]
    assert follow(np.zeros(0, np.int32), np.array([-1]), 9).tolist() == [9]


def test_distinct_rows_survive_keys_too_wide_to_pack():
    rng = np.random.default_rng(0)
    columns = [rng.choice([-1, 2**30, 2**62 if wide else 7], 400) for wide in (0, 1, 0, 0, 1)]
    seen = {}
    groups = [seen.setdefault(row, len(seen)) for row in zip(*columns, strict=True)]
    first, group = distinct_rows(*columns)
    assert group.tolist() == groups
    assert first.tolist() == [groups.index(number) for number in range(len(seen))]
