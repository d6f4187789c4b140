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


def test_an_inlined_function_has_moved(tmp_path):
    report = profviewer.compare(*written(tmp_path, program(10**5, 10**6), program(1_090_000)))
    assert changes(report) == {"work": "moved", "helper": "moved"}


@pytest.mark.parametrize(("seconds", "status"), [(0.8, 0), (2.25, 1)])
def test_times_of_cprofile_have_noise(tmp_path, seconds, status):
    runs = written(tmp_path, specimens.cprofile(0.75), specimens.cprofile(seconds))
    assert main(["diff", *map(str, runs), "--fail-over", "2"]) == status
    assert changes(profviewer.compare(*runs)) == ({"f": "slower"} if status else {})
