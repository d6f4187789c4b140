"""Tells a profile's format from its unpacked content, and hands it to the right reader."""

from __future__ import annotations

import io
import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from profviewer.errors import ProfileError
from profviewer.formats.firefox.processed import is_processed, read_processed
from profviewer.formats.json import jslb
from profviewer.formats.json.scanner import ColumnScanner
from profviewer.formats.json.text import JsonText, NotJson
from profviewer.formats.json.unparsed import UnparsedItems, lift_payloads, place_payloads
from profviewer.formats.options import MALFORMED, ReadOptions, WrongGuess
from profviewer.formats.unpack import SLABS_MAGIC
from profviewer.model.profile import Profile
from profviewer.model.validate import validate
from profviewer.system.progress import Progress

if TYPE_CHECKING:
    from concurrent.futures import Executor

_BLANK_KEPT = 1 << 20


def decode(
    chunks: Iterator[bytes],
    options: ReadOptions,
    progress: Progress,
    helper: Executor | None = None,
    *,
    may_guess: bool = False,
) -> Profile:
    """`helper` is a thread that may have time to spare. With `may_guess`, expect a WrongGuess."""
    head = _head(chunks)
    chunks = itertools.chain([head], chunks)
    if head.startswith(SLABS_MAGIC):
        document = jslb.decode(jslb.gather(chunks), options.max_nesting, is_processed, helper)
        return _checked(_read_document(document, options, progress), progress)
    if not head.lstrip().startswith((b"{", b"[")):
        unknown = ProfileError("it is not a profile in any format that profviewer reads")
        return _checked(_import(_joined(chunks), unknown, options, progress), progress)
    text = JsonText(options.max_nesting)
    scanner = ColumnScanner(text, helper)
    if head.lstrip().startswith(b"{"):
        scanner.scan(chunks)
    else:
        for chunk in chunks:
            text.write(chunk)
    payloads = lift_payloads(text, options.max_nesting) if may_guess and scanner.columns else {}
    try:
        return _checked(_read_json(text, scanner, payloads, options, progress), progress)
    except (ProfileError, *MALFORMED):
        if payloads:
            raise WrongGuess from None
        raise


def _checked(profile: Profile, progress: Progress) -> Profile:
    progress("Checking")
    return validate(profile)


def _head(chunks: Iterator[bytes]) -> bytes:
    """Return the chunks up to the first that is not blank."""
    blank = bytearray()
    for chunk in chunks:
        if not chunk.isspace():
            return bytes(blank) + chunk
        if len(blank) < _BLANK_KEPT:
            blank += chunk
    raise ProfileError("it is empty")


def _joined(chunks: Iterable[bytes]) -> bytes:
    joined = io.BytesIO()
    joined.writelines(chunks)
    return joined.getvalue()


def _read_json(
    text: JsonText,
    scanner: ColumnScanner,
    payloads: dict[str, UnparsedItems],
    options: ReadOptions,
    progress: Progress,
) -> Profile:
    progress("Parsing")
    try:
        document = text.parse(is_whole=not scanner.columns)
    except NotJson as error:
        if scanner.columns:
            raise
        return _import(text.take(), error, options, progress)
    scanner.restore(document, keep_arrays=is_processed(document))
    if payloads:
        place_payloads(document if is_processed(document) else {}, payloads)
    profile = _read_document(document, options, progress)
    return profile.replace(warnings=profile.warnings + text.warnings)


def _read_document(document: Any, options: ReadOptions, progress: Progress) -> Profile:
    if is_processed(document):
        return read_processed(document, progress)
    unknown = ProfileError("it is JSON, but not a profile in any format that profviewer reads")
    return _import(document, unknown, options, progress)


def _import(
    content: Any, otherwise: ProfileError, options: ReadOptions, progress: Progress
) -> Profile:
    from profviewer.formats.importers.registry import import_profile

    profile = import_profile(content, options, progress)
    if profile is None:
        raise otherwise
    return profile
