"""The column scanner and its number parser agree with orjson, whatever the chunk size."""

import itertools
import json
import random

import numpy as np
import orjson
import pytest

from profviewer.formats.json.numbers import Numbers, _short_numbers, parse_numbers
from profviewer.formats.json.scanner import ColumnScanner
from profviewer.formats.json.text import JsonText, NotJson
from profviewer.formats.options import ReadOptions
from profviewer.formats.read import read_bytes
from profviewer.model.table import NONE
from tests.formats.documents import described, document, encode, table

KINDS = [
    lambda r: r.randrange(10),
    lambda r: r.randrange(10 ** r.randint(1, 8)),
    lambda r: r.randrange(10 ** r.randint(1, 19)),
    lambda r: r.choice([2**31 - 1, 2**31, 2**32, 2**53 - 1, 2**53 + 1, -(2**31) - 1]),
    lambda r: -r.randrange(300),
    lambda r: None,
    lambda r: round(r.uniform(-5, 5000), r.randint(0, 9)),
    lambda r: r.random() * 10.0 ** r.randint(-30, 30),
    lambda r: r.choice([True, "1", [1, 2], {"a": [3]}, '],"time":[1,2,3,4,5,6,7,8,9]']),
]
LAYOUTS = [{"separators": (",", ":")}] * 3 + [{}, {"indent": 2}]


def random_text(rng):
    def column():
        runs = [rng.sample(KINDS[: rng.choice([2, 6, 9])], rng.randint(1, 2)) for _ in range(3)]
        return [rng.choice(kinds)(rng) for kinds in runs for _ in range(rng.randrange(40))]

    value = {"a": column(), "s": '"b":[1,2,3,4,5,6,7,8,9,10]', "t": [{"c": column()}, column()]}
    return json.dumps(value, **rng.choice(LAYOUTS)).encode()


def scan(data, chunk, keep_arrays=False, **sizes):
    text = JsonText(100)
    scanner = ColumnScanner(text, **sizes)
    scanner.scan(data[start : start + chunk] for start in range(0, len(data), chunk))
    lifted = sum(map(len, scanner.columns.values()))
    value = text.parse()
    scanner.restore(value, keep_arrays=keep_arrays)
    return value, lifted


@pytest.mark.parametrize("chunk", [1, 2, 3, 7, 64, 1 << 20])
def test_random_documents(chunk):
    rng, lifted = random.Random(chunk), 0
    for _ in range(60):
        data = random_text(rng)
        value, count = scan(data, chunk, stride=8, piece=rng.choice([24, 64, 4096]))
        assert value == orjson.loads(data)
        lifted += count
    assert lifted > 2000


def test_damaged_numbers_are_judged_as_orjson_judges_them():
    rng, refused = random.Random(1), 0
    fractions = [lambda r: round(r.uniform(0.01, 10 ** r.randint(0, 9)), r.randint(1, 9))]
    mixes = [KINDS[:1], KINDS[:2], KINDS[1:6:4], fractions, fractions + KINDS[1:6:4]]
    for _ in range(3000):
        items = [rng.choice(rng.choice(mixes))(rng) for _ in range(30)]
        data = bytearray(orjson.dumps({"a": items}))
        at = rng.randrange(6, len(data))
        data[at : at + rng.randrange(2)] = rng.choice([b"", *(bytes([b]) for b in b"0,-.e n]:/+")])
        try:
            wanted = orjson.loads(data)
        except orjson.JSONDecodeError:
            refused += 1
            with pytest.raises(NotJson):
                scan(bytes(data), 16, stride=4, piece=32)
        else:
            assert scan(bytes(data), 16, stride=4, piece=32)[0] == wanted
    assert 600 < refused < 2800


def test_short_numbers_are_exactly_those_of_orjson():
    rng = random.Random(1)
    pieces = [
        "0",
        "00",
        "1",
        "7",
        "90",
        "1234",
        "99999999",
        "null",
        "nul",
        "l",
        ".",
        ".",
        ",",
        ",",
        ",",
    ]
    accepted = 0
    for _ in range(30_000):
        text = "".join([*rng.choices(pieces, k=rng.randint(1, 6)), ","]).encode()
        if (numbers := _short_numbers(b"," + text)) is not None:
            accepted += 1
            assert numbers.tolist() == orjson.loads(b"[%b]" % text[:-1]) != []
    assert accepted > 3000
    texts = [f"{rng.randrange(10**7)}.{rng.randrange(10**8):08}" for _ in range(30_000)]
    numbers = _short_numbers(",".join(["", *texts, ""]).encode())
    assert numbers.values.tolist() == list(map(float, texts))


@pytest.mark.parametrize(
    "sound", [b",12345678,0,null,70.05,0.00000001,9,null,1,", b",12, 3.5,\n\t null, 4\r\n ,"]
)
def test_any_one_wrong_byte_is_refused_or_read_as_json_reads_it(sound):
    for at, byte in itertools.product(range(1, len(sound) - 1), range(256)):
        for stop in at, at + 1:
            text = sound[:at] + bytes([byte]) + sound[stop:]
            if (numbers := parse_numbers(text)) is not None:
                assert numbers.tolist() == json.loads(b"[%b]" % text[1:-1])


@pytest.mark.parametrize("digits", [9, 255, 256, 257, 260, 513])
def test_a_long_number_is_not_taken_for_a_short_one(digits):
    for before in range(40):
        assert _short_numbers(b",7" * before + b"," + b"1" * digits + b",7" * 9 + b",") is None


@pytest.mark.parametrize("seed", range(5))
def test_short_numbers_of_every_length_at_every_place(seed):
    rng = random.Random(seed)

    def item():
        whole = str(rng.randrange(10 ** rng.randint(1, 7 if seed % 2 else 8)))
        fraction = "." + "".join(rng.choices("0123456789", k=rng.randint(1, 8)))
        return rng.choice([whole, whole + fraction * (seed % 2), "null" if seed > 1 else whole])

    for count in [*range(1, 40), 20_000]:
        text = ",".join(item() for _ in range(count))
        assert _short_numbers(f",{text},".encode()).tolist() == json.loads(f"[{text}]")


def test_only_columns_of_tables_stay_arrays():
    column = [*range(3000), None]
    markers = {"data": [{"stack": column}]}
    data = orjson.dumps({"threads": [{"samples": {"stack": column}, "markers": markers}]})
    (thread,) = scan(data, 1000, keep_arrays=True)[0]["threads"]
    assert isinstance(stack := thread["samples"]["stack"], Numbers)
    assert stack.values.dtype == np.int32 and stack.values[-1] == NONE
    assert thread["markers"] == markers


@pytest.mark.parametrize(("chunk", "indent"), [(1, None), (5, 1), (1 << 20, None), (1 << 20, 4)])
def test_long_columns_of_a_profile(chunk, indent):
    rng, count, long = random.Random(2), 1500, document(70)
    stack = [rng.choice([0, 1, 2, None]) for _ in range(count)]
    weight = [rng.choice([1, -2, 0.5]) for _ in range(count)]
    cpu = [rng.choice([None, 0, 5_000_000_000]) for _ in range(count)]
    columns = {"time": list(range(count)), "weight": weight, "threadCPUDelta": cpu}
    long["threads"][0]["samples"] = table(stack=stack, **columns, own=cpu)
    profile = read_bytes(encode(long, indent=indent), ReadOptions(chunk_size=chunk))
    _, time, weights, deltas, _, extra = described(profile)["samples"][0]
    assert (time, weights, deltas, extra) == (*columns.values(), {"own": cpu})
    assert profile.threads[0].samples.stack.tolist() == [NONE if s is None else s for s in stack]
