"""Seeded damage to bytes, lines of text and JSON documents."""

import re

import orjson

_NUMBERS = (
    0,
    1,
    -1,
    2,
    3,
    255,
    65535,
    2**31 - 1,
    2**31,
    2**32 - 1,
    2**53,
    2**63,
    2**64 - 1,
    -(2**63),
)
_VALUES = (*_NUMBERS, 0.5, -2.5, 1e18, 1e308, -1e308, 5e-324, None, True, "", "x", "0x", "9" * 30)
_SHAPES = (b"[]", b"{}", b"[[]]", b"[null]", b"[{}]", b'{"length":4000000000}', b'{"$s":0}')
_TOKENS = (
    b"\n",
    b"\r",
    b"\t",
    b" ",
    b"\0",
    b"\xff",
    b"(",
    b")",
    b"[",
    b"{",
    b'"',
    b";",
    b":",
    b",",
)
_NUMBER = re.compile(rb"[0-9a-f]*[0-9][0-9a-f]*")


def mutate(rng, data):
    """Return `data` with a few faults. JSON mostly stays JSON, to get past the parser."""
    if data[:1] in (b"{", b"[") and rng.random() < 0.8:
        try:
            return _mutate_json(rng, orjson.loads(data))
        except (orjson.JSONDecodeError, orjson.JSONEncodeError):
            pass
    # Offsets in a binary file survive only if its length does.
    keep_length = b"\0" in data and rng.random() < 0.6
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 2, 3, 8))):
        _mutate_bytes(rng, data, kinds=4 if keep_length else 10)
    return bytes(data)


def _mutate_bytes(rng, data, kinds=10):
    # Headers and tables of contents lie at the ends of a file.
    at = rng.randint(0, len(data))
    at = rng.choice((at, at, at, at % 256, max(len(data) - at % 2048, 0)))
    end = at + rng.choice((1, 1, 2, 4, 8, 40, 400))
    match rng.randrange(kinds):
        case 0 if at < len(data):
            data[at] ^= 1 << rng.randrange(8)
        case 1:
            data[at:end] = rng.randbytes(len(data[at:end]))
        case 2 | 3:
            size = rng.choice((1, 2, 4, 8))
            at -= at % size
            data[at : at + size] = (rng.choice(_NUMBERS) % 256**size).to_bytes(size, "little")
        case 4:
            del data[at:end]
        case 5:
            del data[at if rng.random() < 0.3 else len(data) :]
        case 6:
            # Long repeats find patterns and loops that take quadratic time.
            data[at:at] = data[at:end][:40] * rng.choice((1, 2, 50, 5000))
        case 7:
            data[at:at] = rng.choice(_TOKENS) * rng.choice((1, 1, 2, 600, 50_000))
        case 8 if number := _NUMBER.search(data, at, at + 400):
            data[number.start() : number.end()] = str(rng.choice(_VALUES)).encode()
        case 9:
            source = rng.randint(0, len(data))
            data[at:end] = data[source : source + rng.choice((4, 30, 300))]


def _mutate_json(rng, document):
    for _ in range(rng.choice((1, 1, 1, 2, 4))):
        holder, key = _pick(rng, document)
        if holder is None:
            break
        match rng.randrange(8):
            case 0:
                del holder[key]
            case 1:
                holder[key] = orjson.loads(rng.choice(_SHAPES))
            case 2:
                other, other_key = _pick(rng, document)
                holder[key] = orjson.loads(orjson.dumps(other[other_key]))
            case 3 | 4 if type(holder[key]) is int and abs(holder[key]) < 2**62:
                holder[key] += rng.choice((-1, 1, -10, 10))
            case 3 | 4 if isinstance(holder[key], str):
                text = bytearray(holder[key].encode())
                _mutate_bytes(rng, text)
                holder[key] = text.decode(errors="replace")
            case 5 if isinstance(holder, list):
                holder.insert(rng.randrange(len(holder)), orjson.loads(orjson.dumps(holder[key])))
            case _:
                holder[key] = rng.choice(_VALUES)
    return orjson.dumps(document)


def _pick(rng, value):
    """Walk down at random, and return a container with one of its keys."""
    holder = key = None
    while isinstance(value, dict | list) and value and (holder is None or rng.random() < 0.88):
        holder = value
        keys = list(value) if isinstance(value, dict) else range(len(value))
        # Most of a document lies under its few containers, not its many plain keys.
        key = max(
            (rng.choice(keys) for _ in range(2)), key=lambda k: isinstance(value[k], dict | list)
        )
        value = value[key]
    return holder, key
