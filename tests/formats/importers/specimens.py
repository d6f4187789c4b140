"""Small files of each format, whose numbers are known by construction. The fuzzers start here."""

import base64
import marshal
import struct

PERF = """\
# ========
# arch : x86_64
# ========
Web Content 7/8 [001] 10.000000:    2000000 cpu-clock:u: 
\tffffffff81000010 do_fault+0x10 ([kernel.kallsyms])
\t            1120 (anonymous namespace)::lex(int)+0x20 (/opt/my (old) app/prog)
\t            1250 helper+0x50 (inlined)
\t            1250 main+0x50 (/opt/my (old) app/prog)

prog 7/7 [000] 10.002000:    2000000 cpu-clock:u: 
\t            1210 main+0x10 (/opt/my (old) app/prog)

Web Content 7/8 [000] 10.004000:    2000000 cpu-clock:u: 
\t            1104 (anonymous namespace)::lex(int)+0x4 (/opt/my (old) app/prog)
\t            1250 helper+0x50 (inlined)
\t            1250 main+0x50 (/opt/my (old) app/prog)

"""  # noqa: W291

PERF_FLAT = """\
prog 7 1.000000: PERF_RECORD_MMAP2 7/7: [0x55d000001000(0x1000) @ 0x1000 <931f98ab168c3fec481673c459dca5396f1ade8b>]: r-xp /bin/prog
            prog     7 [001]     1.001000:          1 page-faults:  ffffffff8187cfb8 elf_load+0x228 ([kernel.kallsyms])
  elf.c:5
            prog     7 [001]     1.002000:    1000000   cpu-clock:      55d000001123 add+0x23 (/bin/prog)
  main.c:58
            prog     7 [001]     1.003000:    1000000   cpu-clock:      7f0000005010 dec+0x10 (/lib/a.so)
  a.c:15
"""  # noqa: E501

FOLDED = "# made by hand\nmain;parse;lex 3\nmain;Foo.run_[j] 2\nmain;parse (a.py:1) 1\nmain 1\n"


def table(columns, *rows):
    return {"schema": {c: i for i, c in enumerate(columns.split())}, "data": list(map(list, rows))}


def _gecko_thread(pid):
    def cause(stack):
        return {"tid": pid, "samples": table("stack time", (stack, 2.0))}

    native = {"type": "Native allocation", "size": -16, "memoryAddress": 64, "stack": cause(2)}
    js = {"type": "JS allocation", "size": 48, "className": "Array", "stack": cause(1)}
    gc = {"type": "GCMajor", "timings": {"totals": {"mark": 2}, "mmu_20ms": 50}}
    return {
        "name": "GeckoMain",
        "pid": pid,
        "tid": pid,
        "registerTime": 0.5,
        "stringTable": [
            "(root)",
            "run (https://a.org/x.js:3:7)[0]",
            "0x7000000120",
            "Paint",
            "load (resource://gre/l.js -> https://a.org/y.js:1:1)",
            "bg (moz-extension://abc/b.js:1:1)",
        ],
        "frameTable": table(
            "location relevantForJS line category",
            (0,),
            (1, False, 9, 1),
            (2,),
            (4, False),
            (5, False),
        ),
        "stackTable": table("frame prefix", (0, None), (1, 0), (2, 1), (3, 2), (4, 0)),
        "samples": table("time stack threadCPUDelta", (1, 2), (2, 3, 700), (3, None, 5), (4, 4)),
        "markers": table(
            "name startTime endTime phase category data",
            (3, 2, 4, 1, 0, {"type": "Text", "name": 3, "stack": cause(1)}),
            (3, 1, None, 0, 0, gc),
            (3, 2, None, 0, 0, js),
            (3, 3, None, 0, 0, native),
        ),
    }


def _gecko_process(pid, start_time, children):
    lib = {"name": "xul", "debugName": "xul", "breakpadId": "A" * 33, "offset": 0x1000}
    schema = {"name": "Text", "display": [], "data": [{"key": "name", "format": "unique-string"}]}
    counter = {"name": "malloc", "category": "Memory", "samples": table("time count", (1, 8))}
    return {
        "meta": {
            "version": 36,
            "interval": 1,
            "startTime": start_time,
            "categories": [{"name": "Other", "color": "grey"}, {"name": "JS", "color": "yellow"}],
            "markerSchema": [schema],
            "extensions": table("id name baseURL", ("x@y", "Blocker", "moz-extension://abc/")),
        },
        "libs": [{**lib, "start": 0x7000000000, "end": 0x7000001000}],
        "sources": table("id filename", ("s1", "https://a.org/x.js")),
        "threads": [_gecko_thread(pid)],
        "counters": [counter],
        "processes": children,
    }


def gecko():
    """Three nested processes that start 10 ms apart."""
    return _gecko_process(1, 1000, [_gecko_process(2, 1010, [_gecko_process(3, 1020, [])])])


def devtools(*stacks):
    stacks = stacks or ("A B C", "A B D", "A E F", "A B C")
    samples = [
        {
            "time": time,
            "frames": [
                frame if isinstance(frame, dict) else {"location": frame}
                for frame in ["(root)", *(stack.split() if isinstance(stack, str) else stack)]
            ],
        }
        for time, stack in zip((5, 11, 14, 20), stacks, strict=False)
    ]
    return {"profile": {"threads": [{"samples": samples, "markers": [{"name": "m", "time": 6}]}]}}


def cleopatra():
    return {
        "format": "profileJSONWithSymbolicationTable,1",
        "meta": {"version": 2, "interval": 1},
        "symbolicationTable": {"0": "main (in a.exe)", "1": "f (http://a.org/x.js:4)"},
        "profileJSON": [
            {"frames": [0, 1], "extraInfo": {"time": 3, "marker": ["Click"]}},
            {"frames": [0], "extraInfo": {}},
        ],
    }


def _node(identifier, name, url="", **links):
    line = 4 if url else -1
    call = {"functionName": name, "url": url, "lineNumber": line, "columnNumber": line}
    return {"id": identifier, "callFrame": call, **links}


def cpuprofile():
    nodes = [
        _node(7, "", "file:///a.js", hitCount=3),  # before its parent
        _node(1, "(root)", children=[2, 3]),
        _node(2, "main", "file:///a.js", children=[7]),
        _node(3, "(idle)", hitCount=1),
    ]
    times = {"startTime": 1000, "endTime": 2000, "timeDeltas": [100, 100, -50, 900]}
    return {"nodes": nodes, "samples": [7, 7, 3, 7], **times}


def trace():
    def event(name, phase, time, tid=1, **rest):
        return {"name": name, "ph": phase, "ts": time, "pid": 5, "tid": tid, "cat": "c", **rest}

    def chunk(nodes, samples):
        data = {"cpuProfile": {"nodes": nodes, "samples": samples}, "timeDeltas": [200] * 2}
        return event("ProfileChunk", "P", 0, tid=9, id="0x1", args={"data": data})

    jpeg = b"\xff\xd8\xff\xe0\0\x04..\xff\xc0\0\x11\x08" + struct.pack(">HH", 30, 40) + bytes(12)
    return [
        event("thread_name", "M", 0, args={"name": "CrRendererMain"}),
        event("Profile", "P", 0, id="0x1", args={"data": {"startTime": 1000}}),
        chunk([_node(1, "(root)"), _node(2, "f", "https://a.org/x.js", parent=1)], [2, 2]),
        chunk([_node(3, "(program)", parent=1)], [3, 2]),
        event("Layout", "B", 1000, args={"data": {"type": "full"}}),
        {"ph": "E", "ts": 3000, "pid": 5, "tid": 1, "args": {"nodes": 4}},
        event("Fetch", "b", 1000, id=1),
        event("Fetch", "b", 2000, id=2),
        event("Fetch", "e", 4000, id=1),
        event("Fetch", "e", 7000, id=2),
        event("Task", "X", 5000, tid=2, dur=500),
        event("Screenshot", "O", 6000, tid=2, args={"snapshot": base64.b64encode(jpeg).decode()}),
    ]


def speedscope():
    steps = (("O", 0, 0), ("O", 1, 2), ("C", 1, 5), ("C", 0, 6), ("O", 1, 8), ("C", 1, 9))
    events = [{"type": kind, "frame": frame, "at": at} for kind, frame, at in steps]
    sampled = {"samples": [[0, 1], [0], []], "weights": [1500, 500, 7]}
    return {
        "shared": {"frames": [{"name": "a", "file": "a.py", "line": 3}, {"name": "b"}]},
        "profiles": [
            {"type": "sampled", "name": "one", "unit": "microseconds", **sampled},
            {"type": "evented", "name": "two", "unit": "seconds", "endValue": 9, "events": events},
        ],
    }


def dhat():
    return {
        "dhatFileVersion": 2,
        "cmd": "./prog",
        "pid": 4,
        "ftbl": [
            "[root]",
            "0x48: malloc (in /lib/preload.so)",
            "0x10: main (a.c:5)",
            "0x20: main (a.c:9:2)",
        ],
        "pps": [
            {"tb": 100, "mb": 60, "gb": 50, "eb": 0, "fs": [1, 2]},
            {"tb": 30, "mb": 30, "gb": 0, "eb": 30, "fs": [1, 3]},
        ],
    }


def _varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def message(*fields):
    """Encode (number, value) pairs by hand, so that the readers' descriptors are checked too."""
    return b"".join(
        _varint(number << 3) + _varint(value)
        if isinstance(value, int)
        else _varint(number << 3 | 2) + _varint(len(value)) + value
        for number, value in fields
    )


BUILD_ID = "931f98ab168c3fec481673c459dca5396f1ade8b"


def pprof(*more):
    texts = f" samples count cpu nanoseconds main leaf inlined a.go /bin/prog {BUILD_ID}"

    def line(function, number):
        return 4, message((1, function), (2, number))

    return message(
        (1, message((1, 1), (2, 2))),
        (1, message((1, 3), (2, 4))),
        (2, message((1, b"\x02\x01"), (2, _varint(3) + _varint(30_000_000)))),  # packed
        (2, message((1, 1), (2, 1), (2, 10_000_000))),
        (3, message((1, 1), (2, 0x5000), (3, 0x6000), (4, 0x1000), (5, 9), (6, 10))),
        (4, message((1, 1), (2, 1), (3, 0x5010), line(1, 7))),
        (4, message((1, 2), (2, 1), (3, 0x5100), line(3, 30), line(2, 20))),
        *((5, message((1, i), (2, 4 + i), (4, 8))) for i in (1, 2, 3)),
        *((6, text.encode()) for text in texts.split(" ")),
        *more,
    )


def simpleperf():
    def sample(time, event, *chain):
        entries = ((3, message((1, at), (2, 0), (3, symbol))) for at, symbol in chain)
        return 1, message((1, time), (2, 8), *entries, (4, 250_000), (5, event))

    records = (
        (5, message((1, b"cpu-clock"), (1, b"sched:sched_switch"), (2, b"org.app"))),
        sample(1_000_000, 0, (0x120, 1), (0x210, 0)),
        sample(2_000_000, 0, (0x999, -1), (0x210, 0)),
        sample(3_000_000, 1, (0x204, 0)),
        (2, message((1, 3), (2, 2))),
        (3, message((1, 0), (2, b"/data/liba.so"), (3, b"main"), (3, b"work"))),
        (4, message((1, 8), (2, 8), (3, b"app"))),
    )
    encoded = [message(record) for record in records]
    return b"SIMPLEPERF\x01\0" + b"".join(struct.pack("<I", len(e)) + e for e in encoded) + bytes(4)


def art(*, streaming=False):
    """`run` lasts from 1 to 9 ms, and calls `wait` from 2 to 5 ms, which throws."""
    methods = [b"0x4\ta.Main\trun\t()V\tMain.java\n", b"0x8\tjava.lang.Object\twait\t()V\tO.java\n"]
    steps = ((4, 1000), (8, 2000), (8 | 2, 5000), (4 | 1, 9000))
    records = [struct.pack("<HIII", 3, method, time // 7, time) for method, time in steps]
    header = struct.pack("<4sHHQH14x", b"SLOW", 0xF3 if streaming else 3, 32, 0, 14)
    summary = b"*version\n3\nclock=dual\npid=3\n*threads\n3\tmain\n*methods\n"
    if not streaming:
        return summary + b"".join(methods) + b"*end\n" + header + b"".join(records)
    run, wait = (struct.pack("<HBH", 0, 1, len(method)) + method for method in methods)
    thread = struct.pack("<HBHH", 0, 2, 3, 4) + b"main"
    end = struct.pack("<HBI", 0, 3, len(summary) + 5) + summary + b"*end\n"
    return header + run + thread + records[0] + wait + b"".join(records[1:]) + end


DTRACE = """\
dtrace: description 'profile-997 ' matched 2 probes
CPU     ID                    FUNCTION:NAME
  0  64091                        :tick-60s

              unix`copyin+0x20
              unix`sys_syscall+0x17a

              libc.so.1`write+0xa
              app`main+0x50
                2

              0x104d08831
              app`main+0x58
                3

                1
"""
BCC = """\
Sampling at 50 Hertz of all threads by user + kernel stack... Hit Ctrl-C to end.
^C
    b'vfs_read'
    --
    read
    main
    -                my app (41)
        2

    00007f3c2e0a1b2c main
    -                my app (42)
        3
"""
BPFTRACE = """\
Attaching 2 probes...
^C

@cpu[
    read+4
    main+24
,\x20
    vfs_read+1
    do_syscall_64+9
, app]: 2
@cpu[
\t4005d0 main+8 (/bin/app)
, , app]: 3
@cpu[, , idle]: 1

@faults[
    grow+4
    main+30
]: 7
@start[41]: 123456
"""
MACOS_SAMPLE = """\
Analysis of sampling app (pid 41) every 10 milliseconds

Call graph:
    10 Thread_7   DispatchQueue_1: com.apple.main-thread  (serial)
    + 10 main  (in app) + 52  [0x100003f10]  main.c:9
    +   6 run(int)  (in app) + 24  [0x100003d18]  main.c:4
    +   ! 2 ???  (in libz (old).dylib)  load address 0x200000 + 0x1a40  [0x201a40]
    +   3 run(int)  (in app) + 8,12,...  [0x100003d08,0x100003d0c,...]  main.c:2
    10 Thread_8: worker
      10 ???  (in <unknown binary>)  [0x344e]

Total number in stack (recursive counted multiple, when >=5):
        9       run(int)  (in app) + 24  [0x100003d18]
"""
AUSTIN = """\
# austin: 3.6.0
# interval: 100
# mode: full

P4;T0:4;a.py:main:7;a.py:work:2 250,0,4096
P4;T0:5;a.py:wait:9 500,1,0
P4;T0:4;a.py:main:7;a.py:work:3 125,1,-1024
P4;T0:4 125,0,0

# duration: 500
"""


def stackprof():
    frames = {
        "140001": {"name": "<main>", "file": "a.rb"},
        "140002": {"name": "A#run", "file": "a.rb", "line": 3},
        "1": {"name": "(garbage collection)", "file": "", "line": None},
    }
    return {
        "version": 1.2,
        "mode": "cpu",
        "interval": 500,
        "samples": 6,
        "frames": frames,
        "raw": [2, 140001, 140002, 3, 1, 1, 1, 2, 140001, 140002, 2],
        "raw_lines": [2, 9, 4, 3, 1, 0, 1, 2, 9, 5, 2],
    }


CALLGRIND = """\
# callgrind format
creator: callgrind-3.19.0
pid: 7
thread: 1
positions: instr line
events: Ir Dr
ob=(1) /bin/app
fl=(1) a.c
fn=(1) main
0x1000 3 10 1
jcnd=1/2 +9 +1
* *
fi=(2) a.h
+3 * 5
cfi=(1)
cfn=(2) f
calls=2 0x1100 9
* * 20 4
fn=(2)
0x1100 9 20 4
totals: 35 5

part: 2
fn=(1)
0x1000 3 2
totals: 2

thread: 2
fn=(2)
0x1100 9 100
totals: 100
"""


def cprofile(seconds=0.75, calls=3):
    main, f = ("a.py", 1, "main"), ("a.py", 5, "f")
    figures = (calls, calls, seconds, seconds)
    return marshal.dumps({main: (1, 1, 0.25, 0.25 + seconds, {}), f: (*figures, {main: figures})})
