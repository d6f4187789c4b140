import struct

import pytest

from profviewer.errors import ProfileError
from profviewer.formats.read import read_profile
from tests.formats.importers.reading import read
from tests.formats.importers.specimens import message
from tests.support import DEMOS, recording


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"2ELIFREP" + bytes(100), "big-endian.*perf script"),
        (b"FLR\0\0\2\0\1", "JFR.*cut short"),
        (b"Nettrace\x14\0\0\0", "dotnet-trace convert"),
        (struct.pack("<I68x4B", 65536, 2, 0, 2, 0xC0), "ETL.*samply import"),
        (b'<?xml version="1.0"?>\n<trace-query-result>', "Instruments"),
        (message((1, message((6, message((1, 1))), (10, 1)))), "Perfetto.*traceconv"),
        (b"gmon\1\0\0\0", "gprof"),
        (b"v 10400 3\nX ./prog\n", "heaptrack_print"),
        (b"MODULE Linux x86_64 " + b"A" * 33 + b" a\n", "Breakpad"),
        ({"snapshot": {}, "nodes": [], "edges": []}, "heap snapshot"),
    ],
)
def test_known_format_is_named(content, words):
    with pytest.raises(ProfileError, match=words):
        read(content)


def test_real_files_that_are_no_profiles_are_named():
    for path, words in [
        (DEMOS / "native/a/particles", "ELF binary"),
        (recording("jit/run1/jit-19889.dump"), "jitdump"),
    ]:
        with pytest.raises(ProfileError, match=words):
            read_profile(path)


@pytest.mark.parametrize(
    "text",
    [
        "It was late; we left at 9\nSee you on May 12\n",
        "for (i=0;i<n;i++) {\n  x = y + 1\n}\nreturn 0\n",
        "name;count\nfoo;1\nbar;2\n",
        "1 2\n3 4\n",
        "2024-01-01 12:00:01 started on port 80\n",
        "worker 12 1.5: done\nworker 12 2.5: done\n",
        "hello world\n",
        '{"a": 1}\n{"a": 2}\n',
    ],
)
def test_ordinary_text_is_no_profile(text):
    with pytest.raises(ProfileError, match=r"not a profile|not valid JSON"):
        read(text)
