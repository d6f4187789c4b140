"""Opening a file by what it holds."""

from __future__ import annotations

from profviewer.errors import ProfileError
from profviewer.symbols.binary.base import ObjectFile, PinnedFile, reading
from profviewer.symbols.binary.elf import ElfFile
from profviewer.symbols.native.host import ParserHost

_IMAGES = (
    b"MZ",
    b"\xcf\xfa\xed\xfe",
    b"\xce\xfa\xed\xfe",
    b"\xca\xfe\xba\xbe",
    b"\xca\xfe\xba\xbf",
)


def open_objects(file: PinnedFile, host: ParserHost) -> list[ObjectFile]:
    """Return the builds in a file: one, or several for a fat binary."""
    with reading(file.path):
        magic = file.read(0, min(file.size, 32))
        if magic.startswith(b"\x7fELF"):
            return [host.opened.once("ELF", file, lambda: ElfFile(file))]
        from profviewer.symbols.binary.foreign import BreakpadFile, ImageFile, PdbFile

        if magic.startswith(_IMAGES):
            return [ImageFile(file, image) for image in host.call("describe", file.path)]
        if magic.startswith(b"Microsoft C/C++ MSF 7.00"):
            return [PdbFile(file, found, host) for found in host.call("identify", file.path)]
        if magic.startswith(b"MODULE "):
            return [BreakpadFile(file)]
    if magic.startswith(b"\0asm"):
        raise ProfileError(f"{file.path} is a WebAssembly module, which holds no machine code")
    raise ProfileError(f"{file.path} is not a binary or a debug file, or it is corrupt")
