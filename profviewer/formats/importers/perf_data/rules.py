"""The unwind rule of each address, as columns that many samples can follow at once."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers.perf_data.images import Images, relative
from profviewer.model.builder import Interner
from profviewer.model.code_files import CFA, UnwindRule, Value
from profviewer.model.table import NONE, Ints, distinct_values


class Registers(NamedTuple):
    """One architecture's registers."""

    in_sample: tuple[int, ...]  # perf's number of each, in the order of DWARF's numbers
    pc: int  # these three by DWARF's number
    sp: int
    fp: int


REGISTERS = {
    "x86_64": Registers((0, 3, 2, 1, 4, 5, 6, 7, *range(16, 24), 8), pc=16, sp=7, fp=6),
    "aarch64": Registers(tuple(range(33)), pc=32, sp=31, fp=29),
}


class UnwindStep(IntEnum):
    """What kind of rule an address has."""

    CALL = 0
    SIGNAL = 1
    GUESS = 2  # no table covers it, so the frame pointer is tried
    OUTERMOST = 3
    NO_BINARY = 4
    UNMAPPED = 5


class RuleTable(NamedTuple):
    """A column for each distinct rule. The parts of a value are the fields of `Value`."""

    step: Ints
    cfa: Ints  # part, rule
    values: Ints  # register, part, rule; the return address is the pc's
    changes: np.ndarray  # register, rule


_OFFSET_BITS, _SPARE_BITS, _MOST_BITS = 40, 4, 18
_FIXED = (UnwindStep.GUESS, UnwindStep.OUTERMOST, UnwindStep.NO_BINARY, UnwindStep.UNMAPPED)
_GUESS, _OUTERMOST, _NO_BINARY, _UNMAPPED = range(len(_FIXED))


class Rules:
    """Asks the binaries once for each address that a stack passes through."""

    def __init__(self, images: Images, registers: Registers) -> None:
        self._images, self._registers = images, registers
        self._numbers: Interner[UnwindRule] = Interner()
        self._number = functools.cache(self._number_of)
        self._by_key = {NONE: _UNMAPPED}  # a key is an image and an offset
        # A hash table of the last answers: address, moment, rule and image. 0 is never code.
        bits = min(len(images.moments).bit_length() + _SPARE_BITS, _MOST_BITS)
        self._recent = np.zeros((4, 1 << bits), np.int64)
        self._recent[2:] = [[_UNMAPPED], [NONE]]
        self.followed = {registers.fp}
        """The registers that some rule's CFA or return address depends on, besides sp and pc."""
        # On both architectures a frame pointer points at the caller's, and the return address.
        fp = registers.fp
        guess = UnwindRule(Value(fp, 16), Value(CFA, -8, True), ((fp, Value(CFA, -16, True)),))
        self.table = self._table([guess] * len(_FIXED))._replace(step=np.array(_FIXED))

    def find(self, moment: Ints, address: Ints) -> tuple[Ints, Ints]:
        """Return each address's rule, and its image."""
        slot = (address + (moment << 12)) * 0x2545F4914F6CDD1D >> 40 & self._recent.shape[1] - 1
        addresses, moments, rule, image = self._recent.take(slot, axis=1)
        if len(new := ((addresses != address) | (moments != moment)).nonzero()[0]):
            rule[new], image[new] = self._search(moment[new], address[new].view(np.uint64))
            # Of the rows that fall on one slot, only the one that is left in it may fill it.
            self._recent[0, slot[new]] = new
            new = new[self._recent[0, slot[new]] == new]
            self._recent[:, slot[new]] = address[new], moment[new], rule[new], image[new]
        return rule, image

    def _search(self, moment: Ints, address: Ints) -> tuple[Ints, Ints]:
        image, offset = self._images.find(moment, address)
        low = (offset & (1 << _OFFSET_BITS) - 1).astype(np.int64)
        keys = np.where(image < 0, NONE, image << _OFFSET_BITS | low)
        listed = (distinct := distinct_values(keys)).tolist()
        self._learn([key for key in listed if key not in self._by_key])
        return np.array([self._by_key[key] for key in listed])[distinct.searchsorted(keys)], image

    def _learn(self, keys: list[int]) -> None:
        known = len(self._numbers)
        for image, own in itertools.groupby(keys, lambda key: key >> _OFFSET_BITS):
            offsets = np.array(same := list(own)) & (1 << _OFFSET_BITS) - 1
            self._by_key.update(zip(same, self._of_image(image, offsets), strict=False))
        if len(self._numbers) > known:
            more = self._table(list(self._numbers)[known:])
            pairs = zip(self.table, more, strict=True)
            self.table = RuleTable(*(np.concatenate(pair, axis=-1) for pair in pairs))
            self._follow()

    def _follow(self) -> None:
        names, table = self._registers, self.table
        bases, count = set(table.cfa[0].tolist()), 0
        while count != len(self.followed) or not count:
            count = len(self.followed)
            for register in (names.pc, names.sp, *self.followed):
                bases.update(table.values[register, 0, table.changes[register]].tolist())
            self.followed |= bases - {CFA, names.sp, names.pc}

    def _of_image(self, image: int, offsets: Ints) -> Iterable[int]:
        if not self._images.is_binary(image):
            return itertools.repeat(_GUESS)
        if (binary := self._images.binary(image, download=True)) is None:
            return itertools.repeat(_NO_BINARY)
        try:
            found = map(binary.unwind_rule, relative(binary, offsets).tolist())
            return list(map(self._number, found))
        except ProfileError as error:
            self._images.missing[image] = str(error)
            return itertools.repeat(_NO_BINARY)

    def _number_of(self, rule: UnwindRule | None) -> int:
        count = len(self._registers.in_sample)
        if rule is None or not 0 <= rule.cfa.base < count:
            return _GUESS
        if rule.return_address is None:
            return _OUTERMOST
        return len(_FIXED) + self._numbers[rule] if rule.return_address.base < count else _GUESS

    def _table(self, rules: list[UnwindRule]) -> RuleTable:
        count, pc = len(self._registers.in_sample), self._registers.pc
        parts = np.zeros((len(rules), count, len(Value._fields)), np.int64)
        changes = np.zeros((len(rules), count), np.bool_)
        for row, rule in enumerate(rules):
            for register, value in (*rule.saved, (pc, rule.return_address)):
                if value is not None and register < count and value.base < count:
                    parts[row, register], changes[row, register] = value, True
        steps = np.array(
            [UnwindStep.SIGNAL if rule.is_signal else UnwindStep.CALL for rule in rules]
        )
        cfa = np.array([rule.cfa for rule in rules], np.int64)
        return RuleTable(steps, cfa.T, parts.transpose(1, 2, 0), changes.T)
