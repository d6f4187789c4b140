"""Comparisons saved as one file."""

import dataclasses
import json
import random
import shutil
import zipfile
from pathlib import Path

import pytest

import profviewer
from profviewer.cli.main import main
from profviewer.diff.run_warnings import merged_warnings
from profviewer.diff.saved.choices import Choices
from profviewer.diff.saved.reading import open_saved
from profviewer.errors import ProfileError
from profviewer.formats.unpack import COMPARISON_INDEX
from profviewer.workspace.filters import Filters
from profviewer.workspace.options import OpenOptions
from tests.support import DEMOS

VERSION_1 = Path(__file__).parents[1] / "data" / "saved" / "version-1.pvcmp"


@pytest.fixture
def diff(capsys):
    def answer(*words):
        assert main(["diff", "--json", "--no-cache", *map(str, words)]) == 0
        return json.loads(capsys.readouterr().out)

    return answer


def altered(folder, change, members=None):
    """Copy the stored file, with `change` applied to its index."""
    path = folder / "altered.pvcmp"
    with zipfile.ZipFile(VERSION_1) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        index = json.loads(old.read(COMPARISON_INDEX))
        change(index)
        content = {name: old.read(name) for name in old.namelist()}
        for name, data in (
            content | {COMPARISON_INDEX: json.dumps(index)} | (members or {})
        ).items():
            new.writestr(name, data)
    return path


def test_a_saved_comparison_answers_alike_without_its_builds(diff, tmp_path):
    builds, saved = shutil.copytree(DEMOS / "native", tmp_path / "builds"), tmp_path / "x.pvcmp"
    base, new = (sorted((builds / side).glob("run[12]*")) for side in "ab")
    sides = ["--base", *base, "--new", *new]
    function = ["--function", "geom::Grid::neighbours(float) const"]
    direct = diff(*sides, "--fold-inlines", "--drift=10", *function, "--save", saved)
    shutil.rmtree(builds)
    assert direct["code"]["symbols"][0]["rows"] and direct["code"]["source"]["rows"]
    assert diff(saved, *function) == direct
    assert len(diff(saved, "--ignore-saved-options")["functions"]) > len(direct["functions"])
    assert profviewer.compare(saved, function=function[1]) == direct
    with zipfile.ZipFile(saved) as archive:
        texts = [archive.read(name) for name in archive.namelist() if name.startswith("source/")]
        assert len(set(texts)) == len(texts) and texts[0][:200] not in archive.read("base/1.jslb")


def test_version_1_keeps_opening(diff, tmp_path):
    """The new build does 30% more work in `hash_block`, and differs in nothing else."""
    answer = diff(VERSION_1, "--function=hash_block")
    first = answer["functions"][0]
    assert (first["name"], first["verdict"], answer["new_runs"]) == ("hash_block", "slower", 6)
    assert first["new_self"] / first["base_self"] == pytest.approx(1.3, abs=0.05)
    assert "0xbf58476d1ce4e5b9u" in str(answer["code"]["source"])
    assert "imul" in str(answer["code"]["symbols"])
    diff(VERSION_1, "--save", tmp_path / "again.pvcmp")
    for path in (VERSION_1, tmp_path / "again.pvcmp"):
        comparison, choices = open_saved(path, OpenOptions())
        made = comparison.experiment
        assert (made.mode, made.commands) == ("duet", ("old/mixed", "new/mixed"))
        assert made.base[0].peak_bytes > 16 << 20 and choices.filters.fold_inlines
        comparison.close()


def test_every_option_is_kept_and_a_given_one_wins():
    filters = Filters(
        thread=["main", 2], range=(0.5, None), search="a.b", regex=True, only="js",
        transforms=["merge-function:f"], fold_inlines=True, idle=False, weight="cpu",
        metric="page-faults", crates=True,
    )  # fmt: skip
    saved = Choices(filters, (None, 1.0), (2.0, 3.0), True, 5.0)
    assert len(saved.to_json()) == len(dataclasses.fields(Filters)) + 4
    assert Choices.from_json(json.loads(json.dumps(saved.to_json()))) == saved
    chosen = Choices(Filters(search="(", range=(1, 2)), drift=0).over(saved)
    assert (chosen.filters.regex, chosen.base_range, chosen.drift) == (False, None, 0)
    assert chosen.filters.only == "js" and chosen.share


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda i: i.update(version=2), "version 2, and this profviewer reads version 1"),
        (lambda i: i.pop("new"), "'new' is missing"),
        (lambda i: i["new"]["runs"].pop(), "not in pairs"),
        (lambda i: i["base"].update(runs=[]), "from 1 to"),
        (lambda i: i["base"]["runs"][0].update(profile="../x"), "part ../x is missing"),
        (lambda i: i["base"]["runs"][0].update(profile="code.json"), "is not a profile"),
        (lambda i: i["experiment"].update(mode="trio"), "mode is unknown"),
        (lambda i: i["experiment"]["new"][0].update(wall_ms=-1), "out of range"),
        (lambda i: i["options"].update(range=[1]), "not a start and an end"),
        (lambda i: i["options"].update(later=True), "unknown option, later"),
        (lambda i: i["options"].update(search="(.*)*x", regex=True), "might never finish"),
    ],
)
def test_a_damaged_index_is_explained(tmp_path, change, why):
    with pytest.raises(ProfileError, match=why):
        profviewer.compare(altered(tmp_path, change))


def test_parts_count_towards_the_size_limit_each_time_they_are_named(tmp_path, capsys):
    def repeat(index):
        index["experiment"] = None
        index["base"]["runs"] *= 100

    assert main(["diff", str(altered(tmp_path, repeat)), "--max-size=400K"]) == 2
    assert "past the size limit" in capsys.readouterr().err


def test_damaged_bytes_never_raise_anything_else(tmp_path):
    sound, path, chance = VERSION_1.read_bytes(), tmp_path / "x.pvcmp", random.Random(1)
    refused = 0
    for turn in range(40):
        data = bytearray(sound if turn % 8 else sound[: chance.randrange(len(sound))])
        for _ in range(8):
            data[-chance.randrange(1, min(len(data), 1200 if turn % 2 else 1 << 30))] ^= 0x55
        path.write_bytes(data)
        try:
            open_saved(path, OpenOptions()).comparison.close()
        except ProfileError as error:
            refused += str(error).startswith(str(path))
    assert refused > 30


def test_a_command_for_one_profile_says_what_to_do(capsys):
    assert main(["top", str(VERSION_1)]) == 2
    assert "saved comparison" in capsys.readouterr().err
    assert main(["top", str(VERSION_1), "--member=new/2.jslb"]) == 0
    assert "hash_block" in capsys.readouterr().out


def test_a_warning_of_many_runs_is_said_once():
    by_run = [(f"run{n}", [f"{n}% are cut.", *["It is old."] * (n == 2)]) for n in (1, 2, 3)]
    assert merged_warnings(by_run) == [
        "run1: 1% are cut. The like holds for 2 other runs.",
        "run2: It is old.",
    ]
