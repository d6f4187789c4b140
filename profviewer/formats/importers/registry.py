"""The list of formats. To add one, write a module with a `read` function and list it here."""

from __future__ import annotations

import importlib
import mmap
from typing import Any, NamedTuple

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers import signatures
from profviewer.formats.options import ReadOptions
from profviewer.model.profile import Profile
from profviewer.system.progress import Progress


class Format(NamedTuple):
    """One kind of file. Its reader is imported only once its signature has matched."""

    name: str  # for messages
    signature: signatures.Signature
    # A module of this folder. Its `read(content, options, progress)` returns a Profile, or None to
    # leave the content to later formats.
    reader: str


# Their content is the parsed document. The first that reads it wins.
JSON_FORMATS = (
    Format("old Firefox profile", signatures.is_legacy, "gecko.legacy"),
    Format("Gecko profile", signatures.is_gecko, "gecko.document"),
    Format("speedscope file", signatures.has_keys("profiles", "shared"), "speedscope"),
    Format("DHAT profile", signatures.has_keys("dhatFileVersion"), "dhat"),
    Format("stackprof profile", signatures.has_keys("mode", "frames", "samples"), "stackprof"),
    Format("Chrome trace", signatures.is_trace, "chrome.trace"),
    Format("V8 profile", signatures.is_cpuprofile, "chrome.cpuprofile"),
    Format("file to convert first", signatures.anything, "unread"),
)
# Their content is the unpacked bytes or, for a plain perf.data, the mapped file.
BYTE_FORMATS = (
    Format(
        "perf.data", signatures.starts_with(rb"PERFILE2|2ELIFREP|PERFFILE"), "perf_data.recording"
    ),
    Format("simpleperf report", signatures.starts_with(rb"SIMPLEPERF"), "simpleperf"),
    Format("ART trace", signatures.starts_with(rb"\*version\n|SLOW.\0"), "art"),
    Format("JFR recording", signatures.starts_with(rb"FLR\0"), "jfr.recording"),
    Format("cProfile file", signatures.is_cprofile, "cprofile"),
    Format("callgrind file", signatures.is_callgrind, "callgrind.costs"),
    Format("file to convert first", signatures.anything, "unread"),
    # The rest have no magic number, so they come after all formats that have one.
    Format("Chrome trace", signatures.is_open_trace, "chrome.trace"),
    Format("pprof profile", signatures.may_be_pprof, "pprof"),
    Format("Austin profile", signatures.is_austin, "austin"),
    Format("macOS sample report", signatures.is_macos_sample, "macos_sample"),
    Format("bpftrace output", signatures.is_bpftrace, "bpftrace"),
    Format("BCC output", signatures.is_bcc, "bcc"),
    Format("DTrace output", signatures.is_dtrace, "dtrace"),
    Format("perf script text", signatures.is_text, "perf.script"),
    Format("folded stacks file", signatures.is_text, "folded"),
)


def import_profile(content: Any, options: ReadOptions, progress: Progress) -> Profile | None:
    """Read bytes that are not JSON, or a parsed document. None if it is in no listed format."""
    content = signatures.unwrap(content)
    formats = BYTE_FORMATS if isinstance(content, bytes | mmap.mmap) else JSON_FORMATS
    for name, signature, reader in formats:
        if not signature(content):
            continue
        read = importlib.import_module(f"{__package__}.{reader}").read
        try:
            # Absurd numbers may overflow; validation then refuses them by name.
            with np.errstate(all="ignore"):
                profile: Profile | None = read(content, options, progress)
        except KeyError as error:
            raise ProfileError(f"this {name} is malformed: {error} is missing") from error
        except (ValueError, IndexError, OverflowError) as error:
            raise ProfileError(f"this {name} is malformed: {str(error)[:200]}") from error
        if profile is not None:
            return profile
    return None
