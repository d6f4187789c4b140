import re

import pytest

from profviewer.formats.importers.perf import records
from profviewer.formats.options import ChoiceNeeded
from tests.formats.importers.reading import column_of, folded, functions, read
from tests.formats.importers.specimens import BUILD_ID, PERF, PERF_FLAT

LEX = "main;helper;(anonymous namespace)::lex(int)"
CONTENT = {f"{LEX};do_fault": 1, LEX: 1}


def test_threads_and_stacks():
    profile = read(PERF)
    assert [(t.name, t.pid, t.tid, t.is_main) for t in profile.threads] == [
        ("Web Content", "7", 8, False),
        ("prog", "7", 7, True),
    ]
    assert folded(profile) == CONTENT
    assert profile.meta.interval == 2


def test_frames_keep_their_lib_address_symbol_and_inlining():
    profile = read(PERF)
    stack = profile.threads[0].samples.stack[0]
    (lib,) = profile.libs
    assert (lib.path, lib.arch) == ("/opt/my (old) app/prog", "x86_64")
    # The faulting instruction is no return address.
    assert column_of(profile, stack, "address") == [0x124F, 0x124F, 0x1120, -1]
    assert column_of(profile, stack, "inline_depth") == [0, 1, 0, 0]
    symbols = column_of(profile, stack, "native_symbol")[:3]
    assert profile.native_symbols.address[symbols].tolist() == [0x1200, 0x1200, 0x1100]
    assert ("helper", lib.path, 0, 2) in functions(profile, profile.threads[0].samples)


def test_addresses_from_the_dwarf_unwinder_are_already_inside_the_call():
    profile = read("# event : sample_type = IP|STACK_USER\n" + PERF)
    assert column_of(profile, profile.threads[0].samples.stack[0], "address")[0] == 0x1250


LAYOUTS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "no blank lines": lambda text: text.replace("\n\n", "\n"),
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "spaces for tabs": lambda text: text.replace("\t", "    "),
    "no final newline": str.rstrip,
    "no pid": lambda text: text.replace(" 7/", " "),
    "no cpu": lambda text: re.sub(r"\[\d+\] ", "", text),
    "no period": lambda text: text.replace("2000000", ""),
    "no event": lambda text: text.replace("cpu-clock:u:", ""),
    "no time": lambda text: re.sub(r"10\.\d+:", "", text),
    "no offsets": lambda text: re.sub(r"\+0x\w+", "", text),
    "no files": lambda text: re.sub(r" \([/\[].*", "", text),
    "flags": lambda text: text.replace("] 10.", "] U     10."),
    "nanoseconds": lambda text: text.replace("000:", "000123:"),
    "tracepoint": lambda text: text.replace(
        "cpu-clock:u: ", "sched:sched_switch: a=1 ==> b 2.5: c"
    ),
    "hybrid": lambda text: text.replace("cpu-clock:u", "cpu_atom/cycles/P", 1).replace(
        "cpu-clock:u", "cpu_core/cycles/P"
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout(layout):
    profile = read(LAYOUTS[layout](PERF))
    assert [(t.name, t.tid) for t in profile.threads] == [("Web Content", 8), ("prog", 7)]
    assert folded(profile) == CONTENT
    assert not profile.warnings


@pytest.mark.parametrize("layout", ["crlf", "spaces for tabs"])
def test_a_sample_may_straddle_two_chunks(layout, monkeypatch):
    monkeypatch.setattr(records, "_CHUNK", 7)
    assert folded(read(LAYOUTS[layout](PERF))) == CONTENT


def test_one_event_is_counted_and_the_others_are_offered():
    profile = read(PERF_FLAT)
    assert folded(profile) == {"add": 1, "dec": 1}
    assert "page-faults" in profile.warnings[0]
    assert folded(read(PERF_FLAT, sample_type="page-faults")) == {"elf_load": 1}
    with pytest.raises(ChoiceNeeded, match="page-faults, cpu-clock"):
        read(PERF_FLAT, sample_type="cycles")


def test_run_time_addresses_go_through_mmap_events_or_stay_shifted():
    profile = read(PERF_FLAT)
    assert [(lib.code_id, lib.extra["addressKind"]) for lib in profile.libs] == [
        (BUILD_ID, "fileOffset"),
        ("", "shifted"),
    ]
    assert profile.frames.address.tolist() == [0x1123, 0x10, -1]
    assert profile.frames.line.tolist() == [58, 15, 5]
    assert profile.func_file(0) == "main.c"


def test_two_loads_of_one_lib_share_their_addresses():
    rows = [(0x7F0000005010, "f+0x10"), (0x7E0000009020, "f+0x20"), (0x7E000000A008, "g+0x8")]
    rows.append((0x7D0000001000, "h+0x0"))  # nothing ties this load to the others
    profile = read("".join(f"p 1 1.000001: cycles: {at:16x} {name} (/a.so)\n" for at, name in rows))
    addresses = [column_of(profile, s, "address")[0] for s in profile.threads[0].samples.stack]
    assert addresses == [0x10, 0x20, 0x1008, -1]


def test_source_lines_of_inlined_frames():
    text = "p 1 1.000001: cycles:\n\t 10 in+0x8\n  in.h:3 (inlined)\n\t 10 f+0x8 (/p)\n  f.c:9\n"
    profile = read(text)
    assert folded(profile) == {"f;in": 1}
    assert column_of(profile, profile.threads[0].samples.stack[0], "line") == [9, 3]


def test_skipped_lines_are_reported():
    profile = read(PERF.replace("prog 7/7", "Warning: lost 3 chunks\nprog 7/7"))
    assert folded(profile) == CONTENT
    assert "lost 3 chunks" in profile.warnings[0]


def test_call_chains_with_no_line_before_them_are_separate_samples():
    text = re.sub(r"(?m)^\w.*", "", PERF)
    assert folded(read(text)) == CONTENT | {"main": 1}


@pytest.mark.parametrize(
    ("head", "file"),
    [("", " (/p)"), ("1.000001: ", ""), ("1.000001:     500000 ", " (/p)"), ("cycles: ", " (/p)")],
)
def test_layout_without_call_chains(head, file):
    frames = [(0x401493, "add"), (0xFFFFFFFF81000010, "do_fault"), (0x401493, "add")]
    profile = read("".join(f"{'w 1':>16}  9109 {head} {at:16x} {f}{file}\n" for at, f in frames))
    assert (profile.threads[0].name, profile.threads[0].tid) == ("w 1", 9109)
    assert folded(profile) == {"add": 2, "do_fault": 1}
