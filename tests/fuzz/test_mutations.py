"""A short, seeded run of the fuzzers. `run.py` is the long one."""

import random

import pytest

from profviewer.errors import ProfileError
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
