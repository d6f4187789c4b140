import pytest

from profviewer.errors import ProfileError
from tests.formats.importers.reading import folded, read
from tests.formats.importers.specimens import FOLDED

STACKS = {"main;parse;lex": 3, "main;Foo.run": 2, "main;parse (a.py:1)": 1, "main": 1}


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \n\n"])
def test_each_count_is_a_sample(ending):
    profile = read(FOLDED.replace("\n", ending))
    assert folded(profile) == STACKS
    assert len(profile.threads[0].samples) == 7
    assert not profile.warnings


@pytest.mark.parametrize("count", [10**12, 2.5, -4])
def test_counts_that_cannot_be_rows_are_weights(count):
    profile = read(f"a;b {count}\na 1\n")
    assert folded(profile) == {"a;b": count, "a": 1}
    assert len(profile.threads[0].samples) == 2


@pytest.mark.parametrize("root", ["[unknown]", "{main}", "#<Class:A>", "SLOW", "BZh9", "[ 1 ]"])
def test_first_frame_may_look_like_another_format(root):
    assert folded(read(f"{root};f  x 2\n" * 600)) == {f"{root};f  x": 1200}


def test_stacks_of_one_frame():
    assert folded(read("main 2\nidle (a.py:3) 1\n")) == {"main": 2, "idle (a.py:3)": 1}


def test_a_stack_100000_deep():
    profile = read(";".join(["f"] * 100_000) + " 1\n")
    assert profile.stacks.parent.tolist() == list(range(-1, 99_999))


def test_other_lines_are_skipped_with_a_warning():
    profile = read(f"Sampling process\n{FOLDED}done\n")
    assert folded(profile) == STACKS
    assert "2 lines" in profile.warnings[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a;b 1,234\na;c 5\n", "ambiguous"),
        ("a;b 1,234\n", "ambiguous"),
        ("a;b 1 2\na;c 3 4\n", "two counts"),
    ],
)
def test_ambiguous_counts_are_refused(text, cause):
    with pytest.raises(ProfileError, match=cause):
        read(text)


@pytest.mark.parametrize(
    "name",
    [
        "seal<[u8; 32]>",
        "<[[T; N]; 4] as Drop>::drop",
        "f<[u8;4], [u8; 8]>",
        "Lshop/Till;::run",
        "LTill;::run",
        "Lshop/Till;.<init>",
        "shop/Till.run(Ljava/lang/String;I[Lshop/Item;)V",
        "shop/Till.name()Ljava/lang/String;",
    ],
)
def test_a_semicolon_in_a_name_ends_no_frame(name):
    profile = read(f"Loop;{name};[unknown];Loop;.omp_outlined. 2\nLoop;{name} 1\n")
    names = [profile.func_name(func) for func in range(len(profile.funcs))]
    assert names == ["Loop", name, "[unknown]", ".omp_outlined."]


@pytest.mark.parametrize("indent", ["    ", "\t", " " * 8])
def test_frames_lose_their_indentation(indent):
    profile = read(f"{indent}a;{indent}b 2\n{indent}b;{indent}a 1\n")
    assert folded(profile) == {"a;b": 2, "b;a": 1}


@pytest.mark.parametrize(
    ("counts", "summed"),
    [
        ((3, 50_000), False),
        ((5e-10, 3e-10), True),
        ((10_101_010, 20_202_020), True),
        ((1, 4_000_000_000), True),  # perf's first periods of cycles are tiny
    ],
)
def test_counts_that_are_not_plausibly_samples_are_sums(counts, summed):
    profile = read("a;b {}\na;c {}\n".format(*counts))
    metric = profile.threads[0].samples.metric
    assert (metric.unit, metric.period_unit, metric.summed) == ("samples", "", summed)
    assert tuple(folded(profile).values()) == counts
