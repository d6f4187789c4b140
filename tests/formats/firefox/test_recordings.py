"""Every processed file among the reference recordings gives its expected numbers."""

import pytest

from profviewer.errors import ProfileError
from profviewer.formats.read import read_profile
from tests.formats.documents import counts
from tests.support import CORPUS, expected, public, public_expected, recording

PUBLIC = [
    "firefox-profiler/processed-1.json",
    "firefox-profiler/processed-3.json",
    "firefox-profiler/argument-values.json",
    "samply/ls-profile.json",
]
PROCESSED = [
    (folder, name)
    for folder in CORPUS
    for name, facts in expected(folder)["profiles"].items()
    if facts["format"] == "processed"
]
QUIRKS = list(expected("quirks"))


def pairs(functions):
    return {name: (row["self"], row["total"]) for name, row in functions.items()}


@pytest.mark.parametrize(("folder", "name"), PROCESSED)
def test_corpus(folder, name):
    facts = expected(folder)["profiles"][name]
    profile = read_profile(recording(folder, name))
    assert profile.version == facts["version"]
    for thread, wanted in zip(profile.threads, facts["threads"], strict=True):
        assert (thread.name, thread.pid, thread.tid) == tuple(
            map(wanted.get, ["name", "pid", "tid"])
        )
        assert len(thread.samples) == wanted["samples"]
        found = {
            (profile.func_name(func), profile.func_resource(func), *weights)
            for func, weights in counts(profile, wanted["index"], key=int).items()
        }
        rows = wanted["functionsAsRecorded"]
        assert {(row["name"], row["lib"], row["self"], row["total"]) for row in rows} <= found


@pytest.mark.parametrize("name", PUBLIC)
def test_public(name):
    facts, profile = public_expected(name), read_profile(public(name))
    found = counts(profile, facts["thread"])
    assert [len(thread.samples) for thread in profile.threads] == facts["sample_counts"]
    assert profile.threads[facts["thread"]].name == facts["thread_name"]
    assert {name: found.get(name) for name in facts["functions"]} == pairs(facts["functions"])
    assert sum(own for own, _ in found.values()) == facts["self_sum"]


@pytest.mark.parametrize("name", QUIRKS)
def test_quirks(name):
    facts, path = expected("quirks")[name], recording("quirks", name)
    if "error_mentions" in facts:
        with pytest.raises(ProfileError, match=f"{name}: .*{facts['error_mentions']}"):
            read_profile(path)
    else:
        assert counts(read_profile(path), facts["thread"]) == pairs(facts["functions"])
