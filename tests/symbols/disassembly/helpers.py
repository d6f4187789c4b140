from profviewer.symbols.base import Code
from profviewer.symbols.disassembly.decode import decode
from tests.symbols.helpers import run


def assembled(folder, source, arch="x86_64"):
    """Decode what an assembler makes of this source, which for x86 is in Intel syntax."""
    syntax = ".intel_syntax noprefix\n" * (arch == "x86_64")
    run(f"llvm-mc --triple={arch}-linux --filetype=obj -o a.o", folder, syntax + source)
    run("llvm-objcopy -O binary -j .text a.o a.bin", folder)
    return decode(Code(arch, (folder / "a.bin").read_bytes()), 0x1000)
