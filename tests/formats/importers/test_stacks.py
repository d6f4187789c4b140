import random

import pytest

from profviewer.formats.importers.stacks import flatten, root_first, stacks_of_paths


@pytest.mark.parametrize("count", [0, 5, 400])
def test_every_path_comes_back_and_equal_prefixes_share_rows(count):
    rng = random.Random(count)
    paths = [[rng.randrange(3) for _ in range(rng.choice([0, 2, 5, 9, 40]))] for _ in range(count)]
    frames, lengths = flatten([path[::-1] for path in paths])
    table, tips = stacks_of_paths(root_first(frames, lengths), lengths)
    spelled = []
    for parent, frame in zip(table.parent.tolist(), table.frame.tolist(), strict=True):
        spelled.append((*(spelled[parent] if parent >= 0 else ()), frame))
    assert [list(spelled[tip]) if tip >= 0 else [] for tip in tips] == paths
    assert len(table) == len({tuple(p[: n + 1]) for p in paths for n in range(len(p))})
