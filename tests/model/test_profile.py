import numpy as np
import pytest

from profviewer.analysis.query import Query
from profviewer.errors import ProfileError
from profviewer.model.builder import ProfileBuilder
from profviewer.model.categories import stack_categories
from profviewer.model.compact import compact
from profviewer.model.merge import concatenate, merge_equal_rows
from profviewer.model.profile import Category, Lib, Thread
from profviewer.model.tables import Samples, Stacks
from profviewer.model.validate import validate
from tests.analysis import reference
from tests.support import profile_from_stacks

EVERYTHING = Query(threads=(0, 1, 2))


@pytest.mark.parametrize(
    ("columns", "fault"),
    [
        ({"frame": [0, 1], "parent": [-1]}, "unequal length"),
        ({"frame": [2**32]}, "out of range"),
        ({"frame": [0.5]}, "out of range"),
        ({"frame": ["0"]}, "not a list of numbers"),
        ({"frame": [[0], [0, 1]]}, "not a list of numbers"),
        ({"frame": [0, 9], "parent": [-1, 0]}, "index out of range: row 1 of stacks"),
        ({"frame": [0, -1], "parent": [-1, 0]}, "index out of range"),
        ({"frame": [0, 1], "parent": [1, 0]}, "cycle"),
        ({"frame": [0, 1], "parent": [-1, 1]}, "cycle"),
    ],
)
def test_a_broken_table_is_refused(columns, fault):
    with pytest.raises(ProfileError, match=fault):
        validate(profile_from_stacks("a;b 1").replace(stacks=Stacks(**columns)))


@pytest.mark.parametrize("column", ["time", "weight"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_time_or_weight_that_is_no_number_is_refused(column, value):
    samples = Samples(**{"time": [0, 1], "weight": [1, 1], column: [0, value]})
    with pytest.raises(ProfileError, match=column):
        validate(ProfileBuilder().build(threads=(Thread(name="t", samples=samples),)))


def test_samples_are_sorted_with_all_their_columns():
    samples = Samples(time=[2, 0, 1], weight=[20, 0, 10], extra={"note": ["c", "a", "b"]})
    profile = validate(ProfileBuilder().build(threads=(Thread(name="t", samples=samples),)))
    assert profile.threads[0].samples.weight.tolist() == [0, 10, 20]
    assert profile.threads[0].samples.extra == {"note": ["a", "b", "c"]}


def test_a_lib_that_no_frame_uses_is_dropped():
    builder = ProfileBuilder()
    unused, used = builder.lib(Lib("unused")), builder.lib(Lib("used"))
    builder.native_symbol(unused, 0, "gone")
    builder.frame(builder.func("f"), lib=used, native_symbol=builder.native_symbol(used, 16, "f"))
    profile = validate(builder.build())
    assert [lib.name for lib in profile.libs] == ["used"]
    assert (profile.frames.lib[0], profile.frames.native_symbol[0]) == (0, 0)
    assert profile.native_symbols.address.tolist() == [16]


@pytest.mark.parametrize("seed", range(5))
def test_a_stack_takes_its_frames_category_else_its_callers_else_grey(seed):
    profile = reference.random_profile(seed)
    wanted = [reference.read_stack(profile, s)[-1].category for s in range(len(profile.stacks))]
    assert [profile.categories[c].name for c in stack_categories(profile)] == wanted


@pytest.mark.parametrize("seed", range(5))
def test_compacting_changes_no_sample(seed):
    def seen(profile):
        return [
            (sample[:3], [frame._replace(symbol=0) for frame in sample.stack])
            for sample in reference.filtered_samples(profile, EVERYTHING)
        ]

    profile = reference.random_profile(seed, samples=2)
    small = compact(profile)
    assert len(small.stacks) < len(profile.stacks)
    assert seen(small) == seen(profile)


def test_joined_profiles_keep_their_samples_and_share_equal_rows():
    first, second = reference.random_profile(1), reference.random_profile(2)
    second = second.replace(categories=(Category("GC", "red"), *second.categories[1:]))
    joined = merge_equal_rows(concatenate([first, second]))
    for profile, threads in ((first, (0, 1, 2)), (second, (3, 4, 5))):
        wanted = reference.filtered_samples(profile, EVERYTHING)
        assert reference.filtered_samples(joined, Query(threads=threads)) == wanted
    assert (len(joined.libs), len(joined.resources)) == (1, 2)


def test_libs_without_an_id_are_told_apart_by_path():
    blank = "0" * 33
    assert (
        Lib("a.map", "/x/a.map", debug_id=blank).key != Lib("a.map", "/y/a.map", debug_id=blank).key
    )
