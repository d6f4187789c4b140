"""Damage is the file's fault, a bug is ours, and reading leaves the calling program alone."""

import gc

import orjson
import pytest

import profviewer
from profviewer.errors import ProfileError
from profviewer.formats import decode
from profviewer.formats.importers import dhat
from profviewer.symbols.binary.base import reading
from profviewer.system.shapes import EMPTY, check, checked_lazily
from tests.formats.documents import document
from tests.formats.importers import specimens
from tests.formats.importers.reading import encoded, read


@pytest.mark.parametrize("kind", [AttributeError, TypeError])
@pytest.mark.parametrize(
    ("module", "name", "content"),
    [(decode, "read_processed", document(75)), (dhat, "_frame", specimens.dhat())],
    ids=["processed", "importer"],
)
def test_a_bug_in_a_reader_is_not_blamed_on_the_file(module, name, content, kind, monkeypatch):
    def broken(*_):
        raise kind("ours")

    monkeypatch.setattr(module, name, broken)
    with pytest.raises(kind, match="ours"):
        read(content)
    with pytest.raises(kind, match="ours"), reading("a.out"):
        broken()


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def one_gecko_process():
    return specimens.gecko()["processes"][0]["processes"][0]


@pytest.mark.parametrize(
    "make",
    [
        one_gecko_process,
        specimens.devtools,
        specimens.cleopatra,
        specimens.cpuprofile,
        specimens.trace,
        specimens.speedscope,
        specimens.dhat,
    ],
)
def test_a_value_of_any_type_anywhere_gives_a_profile_or_names_the_file(make):
    for *path, last in places(make()):
        for junk in (None, "x", 1.5, [[1]], {"a": 1}):
            holder = changed = orjson.loads(encoded(make()))
            for key in path:
                holder = holder[key]
            holder[last] = junk
            try:
                read(changed)
            except ProfileError as error:
                assert str(error).startswith("the data: ")


def test_a_wrong_shape_is_named_with_its_place():
    with pytest.raises(ProfileError, match=r"DHAT profile is malformed: pps\[\].fs is not a list"):
        read(specimens.dhat() | {"pps": [{"fs": 3}]})


def test_a_shape_allows_absent_keys_and_an_empty_object_for_an_empty_list():
    shape = {"a": [int], "b": (EMPTY, {str: str})}
    for value in ({}, {"a": {}, "b": None}, {"a": [1], "b": {"c": "d"}}):
        assert check(value, shape, "") is value
    for value in ([], {"a": None}, {"a": [True]}, {"a": {"b": 1}}, {"b": {"c": 1}}):
        with pytest.raises(ValueError, match="is not"):
            check(value, shape, "")


def test_a_lazy_check_blames_only_a_wrong_shape():
    for column, kind in (([1, 2], TypeError), ([1, None], ValueError)):
        with pytest.raises(kind), checked_lazily(column, [int], "column"):
            raise TypeError


def test_loading_leaves_the_garbage_collector_alone(tmp_path, monkeypatch):
    (path := tmp_path / "p.json").write_bytes(encoded(document(75)))
    with monkeypatch.context() as patch:
        for name in ("disable", "enable", "freeze", "set_threshold", "collect"):
            patch.setattr(gc, name, lambda *_, name=name: pytest.fail(f"gc.{name} was called"))
        profviewer.load(path)


def test_speedscope_times_may_be_in_quotes():
    quoted = specimens.speedscope()
    evented = quoted["profiles"][1]
    evented.update(endValue="9", events=[e | {"at": str(e["at"])} for e in evented["events"]])
    assert read(quoted).threads[1].samples.weight.sum() == 7000
