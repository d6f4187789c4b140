"""What stands in for functions of numpy gives the same answers."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from profviewer.model.table import is_among, median

NUMBERS = st.lists(st.integers(-3, 3) | st.integers(-(2**62), 2**62))


@given(NUMBERS, NUMBERS)
def test_is_among(values, chosen):
    found = is_among(np.array(values, np.int64), np.array(chosen, np.int64))
    assert found.tolist() == [value in chosen for value in values]


@given(st.lists(st.floats(-1e300, 1e300), min_size=1))
def test_median(values):
    assert median(np.array(values)) == np.median(values)
