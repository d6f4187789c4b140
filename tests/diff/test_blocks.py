"""Matching basic blocks, and which changes of cost count."""

import random
from itertools import chain

import numpy as np

from profviewer.diff.code.aligned import Edit, Side, align_sides
from profviewer.diff.code.blocks import MachineCode, match_blocks
from profviewer.diff.code.keys import instruction_keys
from profviewer.symbols.base import SourceFrame
from profviewer.symbols.disassembly.instruction import Flow, Instruction
from profviewer.workspace.code.listings import Callee, Disassembly, Listing


def case(number, weight=0, line=None):
    """A block of an interpreter, as rows of text, line and weight. The call has the weight."""
    line = line or 10 * number + 1
    texts = ("mov eax, ebx", f"add eax, {number}", "mov edi, eax", f"call f{number % 7}", "jmp rax")
    return [(text, line + at // 3, weight * (at == 3)) for at, text in enumerate(texts)]


def build(rows):
    flows = {"call": Flow.CALL, "jmp": Flow.JUMP}
    words = [text.split(" ", 1) for text, _, _ in rows]
    instructions = [
        Instruction(at, 1, name, operands, flows.get(name, Flow.NEXT))
        for at, (name, operands) in enumerate(words)
    ]
    callees = {at: Callee(callee) for at, (name, callee) in enumerate(words) if name == "call"}
    chains = [(SourceFrame("run", "vm.c", line),) for _, line, _ in rows]
    count = len(rows)
    code = Disassembly("x86_64", instructions, np.arange(count), chains, [-1] * count, callees)
    totals = np.array([weight for *_, weight in rows], float)
    selfs = totals * [name != "call" for name, _ in words]

    def totals_by(group):
        return {number: totals[group == number].sum() for number in set(group.tolist())}

    keys = instruction_keys(code)
    side = Side(Listing(selfs, totals, np.ones(count, bool)), 1, 1.0, keys, totals_by)
    return side, MachineCode(code, keys, totals)


def aligned(base, new):
    (old, old_code), (now, new_code) = (build([*chain(*blocks)]) for blocks in (base, new))
    found = align_sides(old, now, 0.0, match_blocks(old_code, new_code))
    for rows, side in zip(found.rows, (old, now), strict=True):
        assert sorted(rows[rows >= 0]) == list(range(len(side.listing)))
    return found


def flagged(found):
    blocks = [(block.base, block.new) for block in found.blocks if block.beyond_noise]
    return found.delta[found.beyond_noise].tolist(), blocks


def test_shuffled_blocks_pair_though_their_lines_have_shifted():
    order = random.Random(1).sample(range(300), 300)
    found = aligned(
        [case(n, 100 + n) for n in range(300)], [case(n, 100 + n, 10 * n + 21) for n in order]
    )
    assert (found.edit == Edit.SAME).all() and not found.delta.any()


def test_only_the_block_that_went_elsewhere_is_moved_and_its_real_change_is_flagged():
    base = [case(n, 170 * (n == 3)) for n in range(60)]
    for weight, changes in ((175, []), (500, [330])):
        found = aligned(base, [*base[:3], *base[4:], case(3, weight)])
        assert np.flatnonzero(found.moved).tolist() == list(range(295, 300))
        assert flagged(found) == (changes, [])
    assert found.folds() == [range(296)]


def test_a_shared_tail_that_was_copied_costs_the_same():
    base = [case(n, 400 * (n == 5)) for n in range(20)]
    new = [*(case(n, 200 * (n == 5)) for n in range(20)), case(5, 200, line=900)]
    assert flagged(aligned(base, new)) == ([], [])


def test_an_inlined_call_costs_the_same_unless_its_line_does_not():
    def inlined(weight):
        *head, (_, line, _), end = case(2)
        return [*head, ("imul eax, esi", line, 0), ("shr eax, 3", line, weight), end]

    base = [case(1), case(2, 300)]
    assert flagged(aligned(base, [case(1), inlined(310)])) == ([], [])
    assert flagged(aligned(base, [case(1), inlined(900)]))[1] == [(300, 900)]


def test_samples_that_slide_along_a_block_are_no_change():
    def block(hot):
        return [(text, line, 200 * (at == hot)) for at, (text, line, _) in enumerate(case(1))]

    assert flagged(aligned([block(1)], [block(2)])) == ([], [])
