"""Walks the copies of the stack that `--call-graph dwarf` records, all samples together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from profviewer.formats.importers.perf_data import chains
from profviewer.formats.importers.perf_data.attributes import Event, Has
from profviewer.formats.importers.perf_data.chain_store import Chains
from profviewer.formats.importers.perf_data.fields import Data, numbers
from profviewer.formats.importers.perf_data.images import Images
from profviewer.formats.importers.perf_data.layout import Layout, layouts
from profviewer.formats.importers.perf_data.records import RecordBlock
from profviewer.formats.importers.perf_data.rules import REGISTERS, Registers, Rules, UnwindStep
from profviewer.formats.importers.perf_data.samples import taken
from profviewer.formats.importers.perf_data.scan import Scan
from profviewer.formats.importers.stacks import counts_within
from profviewer.model.code_files import CFA
from profviewer.model.table import Bools, Ints

_ABI_64 = 2
_LINK_REGISTER = 30
_MOST_FRAMES = 8192  # the largest dump has room for no more return addresses
_MOST_STEPS_IN_PLACE = 2
_LARGEST_FRAME = 1 << 20
_SIGNAL, _GUESS = UnwindStep.SIGNAL.value, UnwindStep.GUESS.value
_NO_BINARY, _UNMAPPED = UnwindStep.NO_BINARY.value, UnwindStep.UNMAPPED.value


@dataclass(eq=False, repr=False)
class Outcome:
    """How many stacks were walked, and why some end early."""

    walked: int = 0
    cut: int = 0  # by the size of the dump
    dump_size: int = 0
    foreign: int = 0  # of an architecture that we cannot unwind
    lost: int = 0  # in code that has no unwind rule
    without_binary: Counter[int] = field(default_factory=Counter)  # by image

    def add(self, other: Outcome) -> None:
        self.walked += other.walked
        self.cut += other.cut
        self.dump_size = max(self.dump_size, other.dump_size)
        self.lost += other.lost
        self.without_binary += other.without_binary


class _Round(NamedTuple):
    """The frames at one depth."""

    sample: Ints
    address: Ints
    is_exact: Bools


def needs_unwinding(event: Event, arch: str) -> bool:
    has_link = arch == "aarch64" and event.register_mask >> _LINK_REGISTER & 1 == 1
    return event.has(Has.REGISTERS) and (event.has(Has.STACK) or has_link)


def unwind(
    scan: Scan, blocks: Iterable[RecordBlock], images: Images, arch: str
) -> tuple[Ints, Outcome]:
    """Return each sample's chain, now with its user part."""
    chain, outcome, end = scan.samples.chain.copy(), Outcome(), 0
    registers = REGISTERS.get(arch)
    rules = registers and Rules(images, registers)
    for block in blocks:
        for _, layout, rows in layouts(block, scan.header.events):
            first, end = end, end + len(rows)
            if not needs_unwinding(layout.event, arch):
                continue
            own = np.flatnonzero(layout.abi == _ABI_64)
            if not (registers and rules and _has_registers(layout.event, registers)):
                own = own[:0]
            outcome.foreign += int(np.count_nonzero(layout.abi)) - len(own)
            if registers and rules and len(own):
                walk = _Walk(layout, own, registers, rules, images.address_bits)
                rows, moment = first + own, images.moments[first + own]
                if layout.event.has(Has.STACK):
                    rounds = walk.rounds(moment, outcome)
                    chain[rows] = _chains(rounds, chain[rows], scan.chains)
                else:
                    linked = walk.with_link(scan.chains.texts(chain[rows]), moment)
                    chain[rows] = scan.chains.add_texts(linked)
    return chain, outcome


def _has_registers(event: Event, registers: Registers) -> bool:
    needed = (registers.pc, registers.sp) if event.has(Has.STACK) else ()
    return all(event.register_mask >> registers.in_sample[number] & 1 for number in needed)


class _Walk:
    """Some samples of one block. Each round steps all that are left to their callers."""

    def __init__(
        self, layout: Layout, rows: Ints, registers: Registers, rules: Rules, address_bits: int
    ) -> None:
        self._data: Data = layout.data
        self._names, self._rules = registers, rules
        # AArch64 signs return addresses in the bits that no address uses.
        is_signed = registers is REGISTERS["aarch64"]
        self._address_mask = (1 << address_bits) - 1 if is_signed and address_bits < 63 else -1
        self._mask, self._saved = layout.event.register_mask, layout.registers.start[rows]
        self._size = layout.stack.length[rows]
        # Each copy's first address, its place in the data, and the offset of its last word.
        bottom = self._sampled(registers.sp)
        self._dumps = np.array([bottom, layout.stack.start[rows], self._size - 8], np.int64)
        self._dump_size = layout.dump_size[rows]

    def _sampled(self, register: int) -> Ints:
        bit = self._names.in_sample[register]
        if not self._mask >> bit & 1:
            return np.zeros(len(self._saved), np.int64)
        place = (self._mask & (1 << bit) - 1).bit_count()
        return numbers(self._data, self._saved + 8 * place, "<i8")

    def rounds(self, moment: Ints, outcome: Outcome) -> list[_Round]:
        """Only the registers that some rule needs are restored, so a new need starts it over."""
        while True:
            followed, own = sorted(self._rules.followed), Outcome(walked=len(moment))
            rounds = self._rounds(moment, followed, own)
            if len(followed) == len(self._rules.followed):
                own.dump_size = int(self._dump_size.max())
                outcome.add(own)
                return rounds

    def _rounds(self, moment: Ints, followed: list[int], outcome: Outcome) -> list[_Round]:
        names, count = self._names, len(moment)
        # One more row holds the CFA, so that it is a base like any register.
        registers = np.zeros((len(names.in_sample) + 1, count), np.int64)
        for register in (names.pc, names.sp, *followed):
            registers[register] = self._sampled(register)
        left, is_exact = np.arange(count), np.ones(count, np.bool_)
        in_place = np.zeros(count, np.int64)
        rounds: list[_Round] = []
        while len(left) and len(rounds) < _MOST_FRAMES:
            address = registers[names.pc][left]
            rule, image = self._rules.find(moment[left], address - ~is_exact)
            if len(self._rules.followed) != len(followed):
                break
            step = self._rules.table.step[rule]
            # A handler returns to the first instruction of the signal's trampoline.
            rounds.append(_Round(left, address, is_exact | (step == _SIGNAL)))
            if not (goes_on := step <= _GUESS).all():
                is_code = step != _UNMAPPED
                rounds[-1] = taken(rounds[-1], np.flatnonzero(is_code))
                outcome.without_binary.update(image[step == _NO_BINARY].tolist())
                outcome.lost += int(np.count_nonzero(~is_code))
                left, rule, step = left[goes_on], rule[goes_on], step[goes_on]
            moved = self._step(registers, followed, left, rule, step, in_place, outcome)
            left, is_exact = left[moved], step[moved] == _SIGNAL
        return rounds

    def _step(
        self,
        registers: Ints,
        followed: list[int],
        rows: Ints,
        rule: Ints,
        step: Ints,
        in_place: Ints,
        outcome: Outcome,
    ) -> Bools:
        """Give these samples their callers' registers. Returns which of them have a caller."""
        table, names = self._rules.table, self._names
        sp, dump = registers[names.sp][rows], self._dumps.take(rows, axis=1)
        cfa, cfa_place = self._evaluate(registers, rows, dump, table.cfa.take(rule, axis=1))
        registers[CFA][rows] = cfa
        # All at once, since most of a round's time is numpy's for each call.
        restored = np.array([names.pc, names.sp, *followed])
        parts = table.values[restored].swapaxes(0, 1).take(rule, axis=2)
        value, place = self._evaluate(registers, rows, dump, parts)
        pc, pc_place = value[0], place[0]
        old = registers.take(cells := restored[:, None] * registers.shape[1] + rows)
        old[1] = cfa
        # A slot below the stack pointer was popped, so its register has the value already.
        new = np.where(table.changes[restored].take(rule, axis=1) & (place == 0), value, old)
        new[0] = pc & self._address_mask
        registers.ravel()[cells] = new
        in_place[rows] = stayed = (in_place[rows] + 1) * (cfa == sp)
        # A handler may run on a stack of its own.
        rises = (step == _SIGNAL) | ((cfa >= sp) & (stayed <= _MOST_STEPS_IN_PLACE))
        is_read = rises & (cfa_place | pc_place == 0)
        moved = is_read & (pc != 0)
        if not moved.all():
            is_end = is_read | ((step == _GUESS) & (cfa == 16))  # a frame pointer of 0
            is_cut = ~is_end & (np.where(cfa_place, cfa_place, pc_place) > 0)
            is_cut &= self._size[rows] == self._dump_size[rows]
            is_cut &= (step != _GUESS) | (cfa - sp < _LARGEST_FRAME)
            outcome.cut += int(np.count_nonzero(is_cut))
            outcome.lost += int(np.count_nonzero(~is_cut & ~is_end))
        return moved

    def _evaluate(self, registers: Ints, rows: Ints, dump: Ints, parts: Ints) -> tuple[Ints, Ints]:
        """Return the values, and where each was to be loaded from: below (-1), inside (0) or
        above (1) the copy of the stack."""
        (base, offset, loads, addend), (bottom, start, last) = parts, dump
        value = registers.take(base * registers.shape[1] + rows) + offset
        if not np.count_nonzero(loads):
            return value, loads
        into = value - bottom
        place = np.where(into < 0, -1, into > last) * loads
        is_inside = (place == 0) & (loads > 0)
        word = numbers(self._data, (start + into) * is_inside, "<i8")
        return np.where(is_inside, word, value) + addend, place

    def with_link(self, texts: list[bytes], moment: Ints) -> Iterable[bytes]:
        """On AArch64 a function that has made no frame has its caller only in the link register."""
        parts = list(map(chains.split_at_user, texts))
        address = np.frombuffer(b"".join(user[8:16].ljust(8, b"\0") for _, user in parts), "<i8")
        rule = self._rules.find(moment, address)[0]
        table = self._rules.table
        base, _, is_loaded, _ = table.values[self._names.pc][:, rule]
        is_linked = (
            (table.step[rule] == UnwindStep.CALL) & (base == _LINK_REGISTER) & (is_loaded == 0)
        )
        link = (self._sampled(_LINK_REGISTER) & self._address_mask).astype("<i8").tobytes()
        for row, (kernel, user) in enumerate(parts):
            caller = link[8 * row : 8 * row + 8]
            if is_linked[row] and user[16:24] != caller:
                user = user[:16] + caller + user[16:]
            yield kernel + user


def _chains(rounds: list[_Round], recorded: Ints, store: Chains) -> Ints:
    """Put the frames after the kernel's, as it would have: with a mark before each exact one."""
    lengths, kernel = store.lengths(recorded), store.words(recorded)
    if (kernel == chains.USER_MARK).any():
        recorded = store.add_texts(chains.split_at_user(c)[0] for c in store.texts(recorded))
        lengths, kernel = store.lengths(recorded), store.words(recorded)
    sizes = lengths.copy()
    for rows, _, is_exact in rounds:
        sizes[rows] += 1 + is_exact
    starts = np.cumsum(sizes) - sizes
    words, at = np.full(sizes.sum(), chains.USER_MARK, "<u8"), starts + lengths
    words[np.repeat(starts, lengths) + counts_within(lengths)] = kernel
    for rows, address, is_exact in rounds:
        at[rows] = after = at[rows] + 1 + is_exact
        words[after - 1] = np.minimum(address.view(np.uint64), chains.FIRST_MARK - 1)
    return store.add(words.tobytes(), 8 * starts, sizes)
