"""`frozen` is held against the standard library's frozen dataclass."""

import dataclasses
import itertools
import pickle
from dataclasses import KW_ONLY, field

import pytest

from profviewer.frozen import frozen


def classes(decorate):
    @decorate
    class Base:
        name: str
        size: int = 3
        notes: tuple = field(default_factory=tuple, compare=False)
        _: KW_ONLY
        secret: int = field(default=0, repr=False)

    @decorate
    class Child(Base):
        twice: int = 0

        def __post_init__(self):
            object.__setattr__(self, "twice", 2 * self.size)

    return Base, Child


OURS, STANDARD = classes(frozen()), classes(dataclasses.dataclass(frozen=True))
NAMES = ("name", "size", "notes", "secret", "twice", "unknown")
CALLS = [
    (tuple(range(1, count + 1)), dict.fromkeys(names, 7))
    for count in range(6)
    for length in range(3)
    for names in itertools.combinations(NAMES, length)
]


def made(kinds):
    for kind, (values, named) in itertools.product(kinds, CALLS):
        try:
            yield kind(*values, **named)
        except TypeError:
            yield None


def test_the_same_calls_are_refused_and_the_rest_give_the_same_fields():
    def described(kinds):
        return [each and (repr(each), list(vars(each).items())) for each in made(kinds)]

    assert described(OURS) == described(STANDARD)
    assert 20 < described(OURS).count(None) < 2 * len(CALLS) - 20


def test_the_same_records_are_equal_and_hash_alike():
    ours, standard = (list(filter(None, made(kinds))) for kinds in (OURS, STANDARD))
    assert [a == b for a in ours for b in ours] == [a == b for a in standard for b in standard]
    assert len(set(ours)) == len(set(standard)) < len(ours)


def test_a_record_is_changed_only_by_copying():
    record = OURS[1]("a")
    with pytest.raises(dataclasses.FrozenInstanceError):
        record.size = 4
    with pytest.raises(dataclasses.FrozenInstanceError):
        del record.size
    assert (dataclasses.replace(record, size=4).twice, record.twice) == (8, 6)


@frozen(eq=False, kw_only=True)
class Holder:
    items: list = field(default_factory=list)


def test_without_eq_each_record_is_its_own():
    assert Holder() != Holder()
    assert Holder().items is not Holder().items
    assert pickle.loads(pickle.dumps(Holder(items=[1]))).items == [1]
    with pytest.raises(TypeError, match="Holder has the fields"):
        Holder([1])
