"""Libs of formats that know a binary by its path, and not where its image starts."""

from __future__ import annotations

import re
import uuid

from profviewer.formats.importers.values import base_name
from profviewer.model.profile import Lib

# What the addresses of a lib are, until the symbolizer has found the file and rebased them.
FILE_OFFSET = "fileOffset"
VIRTUAL = "virtual"
SHIFTED = "shifted"  # lib-relative, but for an unknown number of pages

ADDRESS_LIMIT = 2**32
"""The processed format holds addresses in 32 bits."""

_NO_FILE = re.compile(r"\[|//anon|/memfd:|/dev/|unknown$|.*/perf-\d+\.map$")
_BUILD_ID = re.compile(r"(?:[0-9a-fA-F]{2}){8,64}")


def is_binary(path: str) -> bool:
    """Tell a file that can be disassembled from a mapping such as `[vdso]`."""
    return bool(path) and not _NO_FILE.match(path) and not is_kernel(path)


def is_kernel(path: str) -> bool:
    name = base_name(path)
    return name.startswith(("[kernel", "[guest.kernel", "vmlinux")) or ".ko." in f"{name}."


def elf_lib(path: str, address_kind: str, build_id: str = "", arch: str = "") -> Lib:
    name, debug_id, code_id = base_name(path), "", ""
    if _BUILD_ID.fullmatch(build_id):
        code_id = build_id.lower()
        guid = bytes.fromhex(code_id)[:16].ljust(16, b"\0")
        debug_id = f"{uuid.UUID(bytes_le=guid).hex.upper()}0"
    return Lib(name, path, name, path, debug_id, code_id, arch, {"addressKind": address_kind})
