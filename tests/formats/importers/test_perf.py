import re

import pytest

from profviewer.formats.importers.perf import records
from profviewer.formats.options import ChoiceNeeded
from profviewer.formats.read import read_profile
from profviewer.model.metric import Metric
from tests.formats.importers.reading import column_of, folded, functions, read
from tests.formats.importers.specimens import BUILD_ID, PERF, PERF_FLAT
from tests.support import recording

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


def samples_of(*rows):
    """Each row is a thread's name and id, a period, an event and a leaf."""
    return "".join(
        f"{task} 1.{at:06}: {period:>10} {event}: \n\t{0x20:16x} {leaf}+0x4 (/p)\n"
        f"\t{0x10:16x} main+0x8 (/p)\n\n"
        for at, (task, period, event, leaf) in enumerate(rows)
    )


@pytest.mark.parametrize(
    ("event", "periods", "metric", "weights"),
    [
        ("cpu-clock:pppH", (250000, 250000), ("cpu-clock", "samples", 0.25, "ms"), (1, 1)),
        ("task-clock:u", (500000, 2000000), ("task-clock", "ms", None, "ms"), (0.5, 2)),
        ("cpu-clock", ("", ""), ("cpu-clock", "samples", None, "ms"), (1, 1)),
        ("page-faults/period=7/u", (7, 7), ("page-faults", "samples", 7, "events"), (1, 1)),
        ("cpu/cycles/P", (1, 900), ("cycles", "events", None, "events"), (1, 900)),
        ("cpu/event=0x3c/u", (2, 2), ("cpu/event=0x3c/", "samples", 2, "events"), (1, 1)),
        ("sched:sched_switch", ("", ""), ("sched:sched_switch", "samples", None, ""), (1, 1)),
    ],
)
def test_periods_are_compared_across_threads(event, periods, metric, weights):
    text = samples_of(("a 1", periods[0], event, "f"), ("b 2", periods[1], event, "g"))
    for profile in (read(text), read(text, sample_type=event)):
        assert {thread.samples.metric for thread in profile.threads} == {Metric(*metric)}
        assert tuple(thread.samples.total_weight() for thread in profile.threads) == weights


def test_periods_weigh_without_the_events_name():
    text = samples_of(("a 1", 3, "x", "f"), ("a 1", 40, "x", "g")).replace(" x:", "")
    assert folded(read(text)) == {"main;f": 3, "main;g": 40}
    for head in ("", "a 1 "):
        assert folded(read(re.sub(r"a 1 1\.\d+: ", head, text))) == {"main;f": 3, "main;g": 40}
    named = read("# event : name = cycles:u, , size = 128\n" + text)
    assert named.threads[0].samples.metric.name == "cycles"


def test_page_faults_have_the_weights_of_perf_report():
    profile = read_profile(recording("other", "faults.perf.txt"))
    (thread,) = profile.threads
    own = {name: weight for name, _, weight, _ in functions(profile, thread.samples)}
    assert (own["burst"], own["trickle"], thread.samples.total_weight()) == (36043, 3975, 40093)


def test_other_events_are_metrics_and_their_threads_come_last():
    profile = read(
        samples_of(
            ("early 3", 5, "page-faults", "touch"),
            ("a 1", 1000000, "cpu-clock", "f"),
            ("a 1", 9, "page-faults", "g"),
        )
    )
    tables = [(t.name, [folded(profile, table) for table in t.sampled]) for t in profile.threads]
    assert tables == [("a", [{"main;f": 1}, {"main;g": 9}]), ("early", [{}, {"main;touch": 5}])]
    assert "--metric" in profile.warnings[0]


@pytest.mark.parametrize("indent", ["\t", "    "])
def test_text_cut_anywhere_warns_and_invents_nothing(indent):
    rows = [("a 1", 1, "cycles", leaf) for leaf in ("lex(int)", "parse", "parse", "lex(int)")]
    text = samples_of(*rows).replace("\t", indent)
    whole = len(samples_of(*rows[:3]).replace("\t", indent))
    for end in range(whole + 1, len(text.rstrip())):
        profile = read(text[:end])
        assert folded(profile) == {"main;lex(int)": 1, "main;parse": 2}, text[whole:end]
        assert ["cut off" in warning for warning in profile.warnings] == [True], text[whole:end]


def test_text_without_call_chains_cut_anywhere_invents_nothing():
    line = f"{'a':>16} 1 1.000001: {1:10} cycles:  {0x401000:16x} parse+0x4 (/bin/p)\n"
    for end in range(1, len(line) - 1):
        profile = read(line * 2 + line[:end])
        assert (folded(profile), len(profile.warnings)) == ({"parse": 2}, 1), line[:end]


@pytest.mark.parametrize("layout", ["crlf", "no time", "spaces for tabs"])
@pytest.mark.parametrize("name", ["#1 pool", "# pool"])
def test_a_threads_name_may_start_like_a_comment(name, layout):
    profile = read(LAYOUTS[layout](PERF.replace("Web Content", name)))
    assert (profile.threads[0].name, folded(profile)) == (name, CONTENT)


@pytest.mark.parametrize("indent", ["    ", "        "])
def test_untimed_frames_may_be_indented_with_spaces(indent):
    assert folded(read(LAYOUTS["no time"](PERF).replace("\t", indent))) == CONTENT


def test_tracepoints_without_stacks_say_how_to_record_them():
    profile = read("dd 41 [002] 5.000001: block:block_rq_issue: 8,16 W 4096 () 8 + 8 [dd]\n" * 2)
    assert (folded(profile), len(profile.threads[0].samples)) == ({}, 2)
    assert "perf record -g" in profile.warnings[0]
