"""Tells formats apart by their content. An importer is loaded only when its format is met."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers import signatures, unread
from profviewer.formats.options import ReadOptions
from profviewer.model.profile import Profile
from profviewer.system.progress import SILENT, Progress

# Module, name for messages, test. A module's `read` may still answer None for "not mine".
_Importer = tuple[str, str, Callable[[Any], bool]]

_JSON: tuple[_Importer, ...] = (
    ("gecko.legacy", "old Firefox profile", signatures.is_legacy),
    ("gecko.document", "Gecko profile", signatures.is_gecko),
    ("speedscope", "speedscope file", signatures.is_speedscope),
    ("dhat", "DHAT profile", signatures.is_dhat),
    ("chrome.trace", "Chrome trace", signatures.is_trace),
    ("chrome.cpuprofile", "V8 profile", signatures.is_cpuprofile),
)
_MARKED: tuple[_Importer, ...] = (
    ("simpleperf", "simpleperf report", signatures.is_simpleperf),
    ("art", "ART trace", signatures.is_art),
)
# These have no magic number, so they come after the formats that we only name.
_UNMARKED: tuple[_Importer, ...] = (
    ("chrome.trace", "Chrome trace", signatures.is_open_trace),
    ("pprof", "pprof profile", signatures.may_be_pprof),
    ("perf.script", "perf script text", signatures.is_text),
    ("folded", "folded stacks file", signatures.is_text),
)


def import_json(document: Any, options: ReadOptions, progress: Progress = SILENT) -> Profile | None:
    """Read parsed JSON that is not a processed profile. None if it is no format of ours."""
    document = signatures.unwrap(document)
    profile = _first_to_read(_JSON, document, options, progress)
    if profile is None:
        unread.refuse_json(document)
    return profile


def import_bytes(data: bytes, options: ReadOptions, progress: Progress = SILENT) -> Profile | None:
    """Read unpacked bytes that are not JSON. None if they are no format of ours."""
    profile = _first_to_read(_MARKED, data, options, progress)
    if profile is None:
        unread.refuse_bytes(data)
        profile = _first_to_read(_UNMARKED, data, options, progress)
    return profile


def _first_to_read(
    importers: tuple[_Importer, ...], content: Any, options: ReadOptions, progress: Progress
) -> Profile | None:
    for module, label, matches in importers:
        if not matches(content):
            continue
        read = importlib.import_module(f"{__package__}.{module}").read
        try:
            # Absurd numbers may overflow; validation then refuses them by name.
            with np.errstate(all="ignore"):
                profile: Profile | None = read(content, options, progress)
        except KeyError as error:
            raise ProfileError(f"this {label} is malformed: {error} is missing") from error
        except (TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
            raise ProfileError(f"this {label} is malformed: {str(error)[:200]}") from error
        if profile is not None:
            return profile
    return None
