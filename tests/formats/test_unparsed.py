"""Payloads that are parsed a batch at a time give what parsing the whole text gives."""

import json
import random

import pytest

from profviewer.errors import ProfileError
from profviewer.formats import read as reading
from profviewer.formats.json import unparsed
from profviewer.formats.options import ReadOptions
from profviewer.formats.read import read_bytes
from tests.formats.documents import described, document

COUNT = 3000
PLAIN = [None, None, {}, {"type": "Work", "text": 'é "quoted"', "sizes": [1, 2]}]
MISLEADING = [
    {"list": [{"a": None}, {"a": [None, None]}, None], "name": [1]},
    {"text": '},{"data":[null],"name":[{}]'},
    {"data": [{"data": [None]}]},
]


@pytest.fixture(autouse=True)
def readings(monkeypatch):
    """For each time that the file was read, how many batches were parsed apart."""
    counts, decoded, batches = [], reading._decoded, unparsed.UnparsedItems.batches

    def counted_reading(*arguments, **options):
        counts.append(0)
        return decoded(*arguments, **options)

    def counted_batches(self, count):
        for batch in batches(self, count):
            counts[-1] += 1
            yield batch

    monkeypatch.setattr(unparsed, "_BATCH", 512)
    monkeypatch.setattr(reading, "_decoded", counted_reading)
    monkeypatch.setattr(unparsed.UnparsedItems, "batches", counted_batches)
    return counts


def encoded(data, place=2, version=70):
    columns = [
        ("name", [0] * COUNT),
        ("startTime", list(range(COUNT))),
        ("phase", [0] * COUNT),
        ("category", [0] * COUNT),
    ]
    columns.insert(place, ("data", data))
    profile = document(version)
    profile["threads"][0]["markers"] = dict(columns, length=COUNT)
    return json.dumps(profile, separators=(",", ":"), ensure_ascii=False).encode()


def payloads(data, options=None):
    markers = read_bytes(data, options or ReadOptions()).threads[0].markers
    return [markers.payloads.get(row) for row in markers.payload.tolist()]


def outcome(data):
    try:
        profile = read_bytes(data)
    except ProfileError as error:
        return str(error)
    return described(profile), profile.warnings


@pytest.mark.parametrize("version", [46, 49, 70])
@pytest.mark.parametrize("place", [0, 2, 4])
def test_payloads_are_read_once_wherever_their_column_stands(place, version, readings):
    data = [PLAIN[3], *random.Random(place).choices(PLAIN, k=COUNT - 1)]
    assert payloads(encoded(data, place, version)) == data
    assert len(readings) == 1 and readings[0] > 50


@pytest.mark.parametrize("seed", range(12))
def test_payloads_that_look_like_the_end_of_their_array(seed):
    rng = random.Random(seed)
    data = rng.choices(PLAIN, k=COUNT)
    for row in rng.sample(range(COUNT), rng.choice([1, 3, 300])):
        data[row] = rng.choice(MISLEADING)
    assert payloads(encoded(data)) == data


def test_a_wrong_guess_has_the_file_read_again(readings):
    data = [PLAIN[3]] * COUNT
    data[1500] = {"long": [{"a": 1}] * 200}
    assert payloads(encoded(data)) == data
    assert len(readings) == 2


def test_damage_has_the_outcome_that_it_has_without_guessing(monkeypatch):
    rng = random.Random(1)
    sound = encoded([PLAIN[3], *rng.choices(PLAIN, k=COUNT - 1)])
    first, last = sound.index(b'"data":['), sound.index(b'"phase":[')
    files = [encoded([PLAIN[3]] * count) for count in (COUNT - 1, COUNT + 1)]
    for _ in range(60):
        at = rng.choice(
            [rng.randrange(first, last), rng.randrange(12) + rng.choice([first, last - 9])]
        )
        damage = rng.choice([b"", b"\xff", b"null,", b"],[", *(bytes([b]) for b in b'",]}')])
        files.append(sound[:at] + damage + sound[at + rng.randrange(2) :])
    found = list(map(outcome, files))
    monkeypatch.setattr(unparsed, "_BATCH", 1 << 30)
    assert found == list(map(outcome, files))
    assert 10 < sum(isinstance(each, str) for each in found) < 58


def test_the_nesting_limit_counts_from_the_top_of_the_file():
    data = [PLAIN[3]] * COUNT
    data[9] = {"a": [[[[1]]]]}  # the tenth level
    assert payloads(encoded(data), ReadOptions(max_nesting=10)) == data
    with pytest.raises(ProfileError, match="nested more than 9 levels"):
        payloads(encoded(data), ReadOptions(max_nesting=9))
