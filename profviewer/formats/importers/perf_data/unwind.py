"""Walks the copies of the stack that `--call-graph dwarf` records, all samples together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from profviewer.formats.importers.perf_data import chains
from profviewer.formats.importers.perf_data.attributes import Event, Has
from profviewer.formats.importers.perf_data.fields import Data, numbers
from profviewer.formats.importers.perf_data.images import Images
from profviewer.formats.importers.perf_data.layout import Layout, layouts
from profviewer.formats.importers.perf_data.records import Block
from profviewer.formats.importers.perf_data.rules import REGISTERS, Registers, Rules, Step
from profviewer.formats.importers.perf_data.scan import Scan
from profviewer.model.code_files import CFA
from profviewer.model.table import Bools, Ints

_ABI_64 = 2
_LINK_REGISTER = 30
_MOST_FRAMES = 8192  # the largest dump has room for no more return addresses
_MOST_STEPS_IN_PLACE = 2


@dataclass
class Outcome:
    """How many stacks were walked, and why some end early."""

    walked: int = 0
    cut: int = 0  # by the size of the dump
    dump_size: int = 0
    foreign: int = 0  # of an architecture that we cannot unwind
    lost: int = 0  # in code that has no unwind rule
    without_binary: Counter[int] = field(default_factory=Counter)  # by image


def needs_unwinding(event: Event, arch: str) -> bool:
    has_link = arch == "aarch64" and event.register_mask >> _LINK_REGISTER & 1 == 1
    return event.has(Has.REGISTERS) and (event.has(Has.STACK) or has_link)


def unwind(scan: Scan, blocks: Iterable[Block], images: Images, arch: str) -> tuple[Ints, Outcome]:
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
                texts, moment = scan.chains.texts(chain[first + own]), images.moments[first + own]
                whole: Iterable[bytes]
                if layout.event.has(Has.STACK):
                    whole = map(_with_user_part, texts, walk.chains(moment, outcome))
                else:
                    whole = walk.with_link(texts, moment)
                chain[first + own] = scan.chains.add_texts(whole)
    return chain, outcome


def _has_registers(event: Event, registers: Registers) -> bool:
    needed = (registers.pc, registers.sp) if event.has(Has.STACK) else ()
    return all(event.register_mask >> registers.in_sample[number] & 1 for number in needed)


def _with_user_part(chain: bytes, user: bytes) -> bytes:
    return chains.split_at_user(chain)[0] + user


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
        mask, start = layout.event.register_mask, layout.registers.start[rows]
        # One more column holds the CFA, so that it is a base like any register.
        self._registers = np.zeros((len(rows), len(registers.in_sample) + 1), np.int64)
        for column, bit in enumerate(registers.in_sample):
            if mask >> bit & 1:
                place = (mask & (1 << bit) - 1).bit_count()
                self._registers[:, column] = numbers(self._data, start + 8 * place, "<i8")
        self._bottom = self._registers[:, registers.sp].copy()
        self._start, self._size = layout.stack.start[rows], layout.stack.length[rows]
        self._dump_size = layout.dump_size[rows]

    def chains(self, moment: Ints, outcome: Outcome) -> Iterable[bytes]:
        """Return each sample's chain."""
        pc, count = self._names.pc, len(moment)
        left, is_exact = np.arange(count), np.ones(count, np.bool_)
        in_place = np.zeros(count, np.int64)
        rounds: list[tuple[Ints, Ints, Bools]] = []
        outcome.walked += count
        while len(left) and len(rounds) < _MOST_FRAMES:
            address = self._registers[left, pc]
            rule, image = self._rules.find(moment[left], (address - ~is_exact).view(np.uint64))
            step = self._rules.table.step[rule]
            real = step != Step.UNMAPPED
            # A handler returns to the first instruction of the signal's trampoline.
            rounds.append((left[real], address[real], (is_exact | (step == Step.SIGNAL))[real]))
            outcome.without_binary.update(image[step == Step.NO_BINARY].tolist())
            outcome.lost += int(np.count_nonzero(step == Step.UNMAPPED))
            goes_on = step <= Step.GUESS
            left, rule, step = left[goes_on], rule[goes_on], step[goes_on]
            moved = self._step(left, rule, step, in_place, outcome)
            left, is_exact = left[moved], step[moved] == Step.SIGNAL
        return _chains(rounds, count)

    def _step(self, rows: Ints, rule: Ints, step: Ints, in_place: Ints, outcome: Outcome) -> Bools:
        """Give these samples their callers' registers. Returns which of them have a caller."""
        table, registers, names = self._rules.table, self._registers, self._names
        sp = registers[rows, names.sp]
        cfa, cfa_place = self._evaluate(rows, table.cfa[rule])
        registers[rows, CFA] = cfa
        at, register = np.nonzero(table.changes[rule])
        value, place = self._evaluate(rows[at], table.values[rule[at], register])
        return_place = place[register == names.pc]
        registers[rows, names.sp] = cfa
        # A slot below the stack pointer has been popped, so its register has the value already.
        known = place == 0
        registers[rows[at[known]], register[known]] = value[known]
        registers[rows, names.pc] &= self._address_mask
        in_place[rows] = np.where(cfa == sp, in_place[rows] + 1, 0)
        # A handler may run on a stack of its own.
        rises = (step == Step.SIGNAL) | ((cfa >= sp) & (in_place[rows] <= _MOST_STEPS_IN_PLACE))
        is_read = (cfa_place == 0) & (return_place == 0)
        is_end = is_read & rises & (registers[rows, names.pc] == 0)
        is_end |= (step == Step.GUESS) & (cfa == 16)  # a frame pointer of 0
        is_cut = (cfa_place > 0) | ((cfa_place == 0) & (return_place > 0))
        is_cut &= self._size[rows] == self._dump_size[rows]
        is_cut &= (step != Step.GUESS) | (cfa - sp < 1 << 20)
        moved = is_read & rises & ~is_end
        outcome.cut += int(np.count_nonzero(is_cut & ~is_end))
        outcome.lost += int(np.count_nonzero(~moved & ~is_cut & ~is_end))
        outcome.dump_size = max(outcome.dump_size, int(self._dump_size[rows].max(initial=0)))
        return moved

    def _evaluate(self, rows: Ints, parts: Ints) -> tuple[Ints, Ints]:
        """Return the values, and where each was to be loaded from: below (-1), inside or above
        (1) the copy of the stack."""
        base, offset, is_loaded, addend = parts.T
        value = self._registers[rows, base] + offset
        into = value - self._bottom[rows]
        place = np.where(into < 0, -1, into > self._size[rows] - 8) * is_loaded
        loaded = np.flatnonzero((place == 0) & (is_loaded > 0))
        value[loaded] = numbers(self._data, self._start[rows[loaded]] + into[loaded], "<i8")
        return value + addend, place

    def with_link(self, texts: list[bytes], moment: Ints) -> Iterable[bytes]:
        """On AArch64 a function that has made no frame has its caller only in the link register."""
        parts = list(map(chains.split_at_user, texts))
        address = np.frombuffer(b"".join(user[8:16].ljust(8, b"\0") for _, user in parts), "<u8")
        rule = self._rules.find(moment, address)[0]
        table = self._rules.table
        base, _, is_loaded, _ = table.values[rule, self._names.pc].T
        is_linked = (table.step[rule] == Step.CALL) & (base == _LINK_REGISTER) & (is_loaded == 0)
        link = (self._registers[:, _LINK_REGISTER] & self._address_mask).astype("<i8").tobytes()
        for row, (kernel, user) in enumerate(parts):
            caller = link[8 * row : 8 * row + 8]
            if is_linked[row] and user[16:24] != caller:
                user = user[:16] + caller + user[16:]
            yield kernel + user


def _chains(rounds: list[tuple[Ints, Ints, Bools]], count: int) -> Iterable[bytes]:
    """Lay the frames out as the kernel would have, with a mark before each exact address."""
    sizes = np.zeros(count, np.int64)
    for rows, _, is_exact in rounds:
        sizes[rows] += 1 + is_exact
    ends = np.cumsum(sizes)
    words, at = np.full(ends[-1], chains.USER_MARK, "<u8"), ends - sizes
    for rows, address, is_exact in rounds:
        at[rows] += 1 + is_exact
        words[at[rows] - 1] = np.minimum(address.view(np.uint64), chains.FIRST_MARK - 1)
    return chains.slices(words.tobytes(), 8 * (ends - sizes), 8 * ends)
