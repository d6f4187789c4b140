"""Aligning by content."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from profviewer.diff.code import alignment
from profviewer.diff.code.alignment import align
from profviewer.diff.code.keys import instruction_keys
from profviewer.symbols.base import Code
from profviewer.symbols.disassembly.decode import decode
from profviewer.workspace.code.listings import Disassembly


def paired(base, new):
    pairs = align([(item,) for item in base], [(item,) for item in new])
    assert [i for i, _ in pairs if i >= 0] == list(range(len(base)))
    assert [j for _, j in pairs if j >= 0] == list(range(len(new)))
    both = [(i, j) for i, j in pairs if i >= 0 and j >= 0]
    assert all(base[i] == new[j] for i, j in both)
    return both


@given(st.text("abc", max_size=30), st.data())
def test_whatever_was_only_inserted_into_is_paired_whole(longer, data):
    kept = data.draw(st.lists(st.booleans(), min_size=len(longer), max_size=len(longer)))
    shorter = [item for item, keep in zip(longer, kept, strict=True) if keep]
    # A run of neighbours may be worth one stray pair in five.
    assert len(paired(shorter, longer)) >= 0.8 * len(shorter)


def test_alike_rows_pair_unless_an_equal_one_is_near():
    base = [("mov a", "mov"), ("and", "and"), ("ret", "ret")]
    new = [("mov b", "mov"), ("mov a", "mov"), ("div", "div"), ("ret 8", "ret")]
    assert align(base, new) == [(-1, 0), (0, 1), (1, -1), (-1, 2), (2, 3)]


@pytest.mark.parametrize("kinds", [2, 40, 5000])
def test_long_functions_align_around_their_edits(kinds):
    rng = np.random.default_rng(kinds)
    base = rng.integers(kinds, size=20_000)
    new = np.delete(base, rng.choice(20_000, 200, replace=False))
    new = np.insert(new, [5000] * 1000 + rng.integers(19_000, size=200).tolist(), kinds)
    assert len(paired(base.tolist(), new.tolist())) >= 19_700


@pytest.mark.parametrize("shape", ["unrelated", "repeated"])
def test_the_work_grows_no_faster_than_the_input(shape, monkeypatch):
    cells, exactly = [], alignment._align_exactly
    monkeypatch.setattr(
        alignment, "_align_exactly", lambda a, b: cells.append(len(a) * len(b)) or exactly(a, b)
    )

    def work(size):
        cells.clear()
        rng = np.random.default_rng(1)
        sides = rng.integers(30, size=(2, size)).tolist()
        paired(*(sides if shape == "unrelated" else ([1, 2, 3, 4] * (size // 4),) * 2))
        return sum(cells)

    assert work(20_000) <= 14 * work(2000)


def keys(hex_bytes, address):
    instructions = decode(Code("x86_64", bytes.fromhex(hex_bytes)), address)
    return instruction_keys(Disassembly("x86_64", instructions, np.zeros(0), []))


def test_addresses_in_instructions_are_not_content():
    # mov eax, [rip + N]; jne; then add eax, 1 against add ecx, 1; and 2 against 3.
    base = keys("8b0510000000 75f8 83c001 83c002", 0x1000)
    new = keys("8b0544020000 7502 83c101 83c003", 0x2340)
    levels = [
        sum(a == b for a, b in zip(*pair, strict=True)) for pair in zip(base, new, strict=True)
    ]
    assert levels == [3, 3, 2, 1]
