"""The quick ways to search, copy and check tables give the plain answers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from profviewer.errors import ProfileError
from profviewer.model.profile import Profile
from profviewer.model.table import all_within, is_among, median
from profviewer.model.tables import Frames, Funcs, Stacks
from profviewer.model.validate import check_references

NUMBERS = st.lists(st.integers(-3, 3) | st.integers(-(2**62), 2**62))


@given(NUMBERS, NUMBERS)
def test_is_among(values, chosen):
    found = is_among(np.array(values, np.int64), np.array(chosen, np.int64))
    assert found.tolist() == [value in chosen for value in values]


@given(st.lists(st.floats(-1e300, 1e300), min_size=1))
def test_median(values):
    assert median(np.array(values)) == np.median(values)


@pytest.mark.parametrize("count", [1, 5000])
def test_one_value_outside_a_range_is_noticed_in_short_and_long_columns(count):
    for value in range(-2, 5):
        values = np.zeros(count, np.int32)
        values[count // 2] = value
        assert all_within(values, -1, 3) == (value in range(-1, 3))


def test_a_changed_copy_has_checked_fields_and_nothing_that_was_worked_out():
    profile = Profile(strings=["a", "b"], funcs=Funcs(name=[0]))
    assert profile.func_names == ["a"]
    assert profile.replace(funcs=profile.funcs.replace(name=[1])).func_names == ["b"]
    with pytest.raises(ProfileError, match="unequal length"):
        profile.funcs.replace(name=[0, 1])
    with pytest.raises(TypeError, match="has the fields"):
        profile.replace(func_names=[])


def test_checked_stacks_are_checked_again_beside_fewer_frames():
    funcs, stacks = Funcs(name=[0]), Stacks(frame=[1], parent=[-1])
    profile = Profile(strings=["a"], funcs=funcs, frames=Frames(func=[0, 0]), stacks=stacks)
    check_references(profile)
    with pytest.raises(ProfileError, match="row 0 of stacks has frame 1"):
        check_references(profile.replace(frames=Frames(func=[0])))
