"""Searching many texts finds what a plain loop finds."""

import random

import pytest

from profviewer.system.texts import Texts


@pytest.mark.parametrize("count", [0, 1, 300, 2500])
def test_searches_agree_with_the_methods_of_str(count):
    rng = random.Random(count)

    def text(shortest, longest):
        return "".join(rng.choices("ab:?\n\0é日\ud800😀", k=rng.randint(shortest, longest)))

    plain = [text(0, 7) for _ in range(count)]
    texts = Texts(plain)
    for _ in range(100):
        parts = tuple(text(1, 4) for _ in range(rng.randint(0, 3)))
        assert texts.starting(parts) == [i for i, t in enumerate(plain) if t.startswith(parts)]
        assert texts.ending(parts) == [i for i, t in enumerate(plain) if t.endswith(parts)]
        held = [i for i, t in enumerate(plain) if any(part in t for part in parts)]
        assert texts.holding(parts) == held
