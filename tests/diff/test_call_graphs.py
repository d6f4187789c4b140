"""Comparing profiles that count or time every call."""

import pytest

import profviewer
from profviewer.cli.main import main
from tests.formats.importers import specimens
from tests.support import expected, recording


def changes(report):
    return {f["name"]: f["verdict"] for f in report["functions"] if f["verdict"] != "same"}


def written(folder, *contents):
    paths = [folder / f"run{number}" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return paths


def program(own, helper=0, other=500_000):
    """`main` calls `work` and `other`, and `work` calls `helper` if that has any cost."""
    text = f"events: Ir\nfn=other\n1 {other}\nfn=work\n1 {own}\n"
    if helper:
        text += f"cfn=helper\ncalls=9 1\n1 {helper}\nfn=helper\n1 {helper}\n"
    calls = f"cfn=work\ncalls=1 1\n1 {own + helper}\ncfn=other\ncalls=1 1\n1 {other}\n"
    return f"{text}fn=main\n1 10\n{calls}"


def test_a_tripled_function_is_slower_alone_and_its_callers_totals_grow():
    with (
        profviewer.load(recording("callgrind/a.out"), symbolicate=False) as base,
        profviewer.load(recording("callgrind/tripled.out"), symbolicate=False) as new,
    ):
        report = profviewer.compare(base, new)
    assert changes(report) == {"count_odd": "slower"}
    found = {function["name"]: function for function in report["functions"]}
    assert found["count_odd"]["delta"] == 40_000 * 14  # more turns of a loop of 14 instructions
    assert found["main"]["base_total"] == expected("callgrind")["inclusive"]["main"]
    assert found["main"]["new_total"] == found["main"]["base_total"] + 40_000 * 14


@pytest.mark.parametrize("inlined", [1_090_000, 1_110_000])
def test_an_inlined_function_has_moved(tmp_path, inlined):
    report = profviewer.compare(*written(tmp_path, program(10**5, 10**6), program(inlined)))
    assert changes(report) == {"work": "moved", "helper": "moved"}


@pytest.mark.parametrize(("seconds", "status"), [(0.8, 0), (2.25, 1)])
def test_times_of_cprofile_have_noise(tmp_path, seconds, status):
    runs = written(tmp_path, specimens.cprofile(0.75), specimens.cprofile(seconds))
    assert main(["diff", *map(str, runs), "--fail-over", "2"]) == status
    assert changes(profviewer.compare(*runs)) == ({"f": "slower"} if status else {})


def test_another_environment_changes_nothing():
    with (
        profviewer.load(recording("callgrind/a.out"), symbolicate=False) as base,
        profviewer.load(recording("callgrind/again.out"), symbolicate=False) as new,
    ):
        report = profviewer.compare(base, new)
    assert report["new_total"] != report["base_total"]
    assert (changes(report), report["verdict"]) == ({}, "same")
    assert all(function["decided"] for function in report["functions"] if function["delta"])


@pytest.mark.parametrize(
    ("new", "found"),
    [
        (program(1_005_000), {"work": "slower"}),
        (program(1_000_900), {}),
        (program(1_100_000, other=550_000), {"work": "slower", "other": "slower"}),  # no drift
    ],
    ids=["half a percent", "trivial", "everything"],
)
def test_counts_need_one_run_a_side(tmp_path, new, found):
    report = profviewer.compare(*written(tmp_path, program(1_000_000), new))
    assert changes(report) == found
    slower = [f for f in report["functions"] if f["verdict"] == "slower"]
    assert all(f["low"] == f["delta"] == f["high"] for f in slower)


def test_counts_that_vary_within_a_side_get_an_interval(tmp_path):
    base = [program(own) for own in (900_000, 1_000_000, 1_100_000)]
    new = [program(own, other=505_000) for own in (950_000, 1_050_000, 1_150_000)]
    runs = written(tmp_path, *base, *new)
    assert changes(profviewer.compare(runs[:3], runs[3:])) == {"other": "slower"}


def test_one_more_call_is_found(tmp_path):
    runs = written(tmp_path, specimens.cprofile(calls=30), specimens.cprofile(calls=31))
    assert changes(profviewer.compare(*runs, metric="calls")) == {"f": "slower"}


def test_a_run_without_addresses_is_not_said_to_lack_the_program(capsys):
    runs = [str(recording("callgrind", name)) for name in ("a.out", "tripled.out")]
    for sides in (runs, runs[::-1]):  # only the first was recorded with --dump-instr
        main(["diff", *sides])
        assert "Only the" not in capsys.readouterr().out


def test_a_library_that_one_side_never_ran_is_a_cause(tmp_path, capsys):
    start = "positions: instr\nevents: Ir\nob=/opt/app\nfn=main\n0x10 500000\n"
    call = "cob=/opt/libz.so\ncfn=pack\ncalls=1 0x20\n0x14 900000\n"
    library = "ob=/opt/libz.so\nfn=pack\n0x20 900000\n"
    main(["diff", *map(str, written(tmp_path, start, start + call + library))])
    assert "Only the new side ran libz.so" in capsys.readouterr().out
