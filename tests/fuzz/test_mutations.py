"""A short, seeded run of the fuzzers. `run.py` is the long one."""

import random

import pytest

from profviewer.errors import ProfileError
from profviewer.symbols.dwarf import forms
from profviewer.symbols.dwarf.unit import Unit
from profviewer.symbols.native.images import describe
from tests.formats.importers import specimens
from tests.formats.importers.reading import read
from tests.fuzz.mutations import mutate
from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_gives_a_result_or_our_own_error(name, tmp_path):
    target, rng, file = TARGETS[name], random.Random(name), tmp_path / "input"
    seeds = target.inputs()
    for seed in seeds:
        target.parse(seed, file)
    for _ in range(80):
        try:
            target.parse(mutate(rng, rng.choice(seeds)), file)
        except ProfileError as error:
            assert str(error).strip()


def test_a_pe_file_may_have_an_old_kind_of_debug_record(tmp_path):
    seed = next(seed for seed in TARGETS["mach-o-and-pe"].inputs() if b"RSDS" in seed)
    (path := tmp_path / "app.exe").write_bytes(seed.replace(b"RSDS", b"NB10"))
    (image,) = describe(str(path))
    assert image["debug_id"] == "" and "hot" in [name for *_, name in image["EXPORTS"]]


def test_a_period_that_rounds_to_zero_is_refused():
    with pytest.raises(ProfileError, match="period that is not above zero"):
        read(specimens.stackprof() | {"mode": "cpu", "interval": 5e-324})


@pytest.mark.parametrize("wrong", [(forms.STRING, "x"), (0x0A, b"x")], ids=["text", "block"])
@pytest.mark.parametrize(
    "name", ["STMT_LIST", "LOW_PC", "HIGH_PC", "RANGES", "CALL_FILE", "CALL_LINE", "NAME"]
)
def test_a_dwarf_attribute_may_have_any_form(name, wrong, tmp_path, monkeypatch):
    """Random damage seldom changes a form and leaves the rest of its unit readable."""
    read, attribute = Unit._read, getattr(forms, name)

    def damaged(*arguments):
        return {key: wrong if key == attribute else v for key, v in read(*arguments).items()}

    monkeypatch.setattr(Unit, "_read", damaged)
    try:
        TARGETS["dwarf"].parse(TARGETS["dwarf"].inputs()[0], tmp_path / "input")
    except ProfileError as error:
        assert "DWARF attribute" in str(error)
