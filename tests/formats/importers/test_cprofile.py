"""Files that this Python writes, against pstats."""

import cProfile
import marshal
import profile
import pstats

import pytest

import profviewer
from profviewer.cli.main import main
from profviewer.errors import ProfileError
from tests.formats.importers import specimens
from tests.formats.importers.reading import read


def even(n):
    return sorted(range(50)) and (n == 0 or odd(n - 1))


def odd(n):
    return n != 0 and even(n - 1)


def work():
    return [even(n) for n in range(20)], odd(7)


def recorded(folder, profiler=cProfile.Profile):
    recording, path = profiler(), folder / "work.prof"
    recording.runcall(work)
    recording.dump_stats(path)
    return path


def ms(seconds):
    return pytest.approx(1000 * seconds, abs=1e-5)


@pytest.mark.parametrize("saved_as", [None, "out.json", "out.jslb.gz"])
def test_figures_are_those_of_pstats(tmp_path, saved_as):
    path = recorded(tmp_path)
    stats = pstats.Stats(str(path)).stats
    if saved_as:
        assert main(["convert", str(path), "-o", str(tmp_path / saved_as)]) == 0
        path = tmp_path / saved_as
    with profviewer.load(path) as opened:
        found = {each["name"]: each for each in opened.top()["functions"]}
        counted = {each["name"]: each["self"] for each in opened.top(metric="calls")["functions"]}
        assert not any(root["children"] for root in opened.tree()["roots"])
        line = opened.source("odd")["lines"][odd.__code__.co_firstlineno - 1]
    assert line["total"] == found["odd"]["total"]
    assert len(found) == len(stats)
    for (_, _, name), (_, calls, own, total, callers) in stats.items():
        function = found[name]
        assert (function["self"], function["total"]) == (ms(own), ms(total))
        assert function["calls"] == counted[name] == calls
        assert {c["name"]: (c["calls"], c["total"]) for c in function["callers"]} == {
            key[2]: (figures[0], ms(figures[3])) for key, figures in callers.items()
        }
    assert {each["name"] for each in found["odd"]["callees"]} == {"even"}


def test_top_lists_callers_and_callees(tmp_path, capsys):
    (path := tmp_path / "work.prof").write_bytes(specimens.cprofile())
    assert main(["top", str(path), "--calls"]) == 0
    rows = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert rows[1:3] == [
        "1 750.0 75.0% 750.0 75.0% 3 a.py f",
        "750.0 75.0% 3 a.py called by main",
    ]
    assert main(["tree", str(path)]) == 0
    assert "no whole stacks" in capsys.readouterr().err


def test_the_slow_module_profile_has_counts_without_times(tmp_path):
    with profviewer.load(recorded(tmp_path, profile.Profile)) as opened:
        (function,) = (each for each in opened.top()["functions"] if each["name"] == "work")
        assert function["calls"] == 1
        assert "does not time them" in opened.warnings[0]


KEY = b")\x03z\x01ai\x01\0\0\0z\x01f"


@pytest.mark.parametrize(
    "data",
    [
        specimens.cprofile()[:-9],
        marshal.dumps({("a", 1, "f"): compile("1", "", "eval")}),
        marshal.dumps({("a", 1, "f"): (1, 1, "x", 0.0, {})}),
        marshal.dumps({("a", 1, "f"): (1, 1, 0.0, 1e300, {})}),
        marshal.dumps({("a", "b", "f"): (1, 1, 0.0, 0.0, {})}),
        b"{" + KEY + b"(\xff\xff\xff\x7f",  # two billion items
        b"{" + KEY + b")\x01" * 100_000,
        b"{\xa9\x03z\x01ar\0\0\0\0r\0\0\0\0" + KEY + b"0",  # a key that holds itself
    ],
    ids=range(8),
)
def test_other_marshal_data_is_refused(data):
    with pytest.raises(ProfileError, match=r"cProfile|absurd"):
        read(data)
