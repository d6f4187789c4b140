"""What a binary's path, a source file's path or a function's name says of whose code it is.

Each rule returns None when nothing shows that the code is someone else's than the user's.
"""

from __future__ import annotations

import re
from enum import IntEnum
from typing import NamedTuple

from profviewer.model.function_names import base_name
from profviewer.runtimes.registry import owner_of
from profviewer.system.patterns import lazy_pattern


class OwnerKind(IntEnum):
    """In the order of a legend."""

    USER = 0
    LIBRARY = 1
    STANDARD = 2
    RUNTIME = 3
    KERNEL = 4
    UNKNOWN = 5


class CodeOwner(NamedTuple):
    """Whose some code is."""

    kind: OwnerKind
    name: str


USER = CodeOwner(OwnerKind.USER, "My code")
STANDARD = CodeOwner(OwnerKind.STANDARD, "Standard library")
KERNEL = CodeOwner(OwnerKind.KERNEL, "Kernel")
UNKNOWN = CodeOwner(OwnerKind.UNKNOWN, "Other")
SOME_RUNTIME = CodeOwner(OwnerKind.RUNTIME, "Runtime")

_LONGEST_PATH = 1000  # the patterns take quadratic time on a made-up path
_KERNEL_BINARY = lazy_pattern(
    r"\[(?:guest\.)?kernel.*|vmlinu[xz].*|.*\.ko(?:\.\w+)?|\[?(?:linux-)?vdso.*|\[vsyscall\]"
    r"|ntoskrnl\.exe|.*\.sys|kernel\.release.*"
)
_STANDARD_BINARY = lazy_pattern(
    r"(?:lib(?:c|m|mvec|dl|rt|pthread|gcc_s|stdc\+\+|c\+\+(?:abi)?|gfortran|atomic|std-\w+)"
    r"|ld(?:64)?|ld-(?:linux|musl)[\w-]*)(?:-[\d.]+)?(?:\.\d+)?\.(?:so|dylib).*"
    r"|dyld|libsystem_.*|libdyld\.dylib|libobjc.*|libswift.*"
    r"|(?:ntdll|kernel32|kernelbase|ucrtbased?|msvc[pr]\w*|vcruntime\w*)\.dll",
    re.IGNORECASE,
)
_NO_BINARY = lazy_pattern(r"\[.*\]|//anon.*|anon|/?memfd:.*|")
_SHARED = lazy_pattern(
    r"(?:(?:\.cpython-[\w-]+|\.abi3)?\.so(?:\.\w+)*|(?:\.\d+)*\.dylib|\.dll|\.pyd|\.node)$"
)
_INSTALLED = lazy_pattern(
    r"/(?:usr/(?:local/)?)?(?:lib\w*|s?bin)/|/(?:System|Library|nix/store|snap|system|apex|vendor)/"
    r"|/opt/(?:homebrew|rocm|intel|nvidia)|/usr/local/cuda|[A-Za-z]:/(?i:windows)/"
    r"|.*/(?:\.rustup|\w*conda\d?|miniforge\d?|micromamba)/"
)

# The group is the package's name. The last such folder of a path counts.
_PACKAGE = lazy_pattern(
    r"(?:.*/)?(?:node_modules/((?:@[^/]+/)?[^/.][^/]*)/"
    r"|(?:site|dist)-packages/([^/.]+)"
    r"|(?:registry/src/[^/]+|gems)/([\w-]+?)-\d+\.\d+[^/]*/"
    r"|git/checkouts/([\w-]+)-[0-9a-f]{16}/"
    r"|pkg/mod/(?:[^@]+/)?([^/@]+)(?:/v\d+)?@v"
    r"|\.julia/packages/(\w+)/"
    r"|_deps/([\w-]+)-src/"
    r"|(?:vcpkg_installed|\.conan2?)/.*?/include/([^/.]+))"
    r"|cargo:[^:]+:([\w-]+?)-\d+\.\d+"
    r"|(?:npm|jsr):/?((?:@[^/]+/)?[^/@]+)"
)
_STANDARD_FILE = lazy_pattern(
    r"(?:^|/)rustc[/-][^/]+/|/rustlib/src/|^/rust/deps/|^git:github\.com/rust-lang/rust:"
    r"|^library/(?:core|alloc|std)/"
    r"|/include/(?:[\w-]+/)?c\+\+/|/lib(?:64)?/(?:gcc|clang|llvm-\d+)/|/libstdc\+\+-v3/|/libgcc/"
    r"|/MSVC/[\d.]+/include/|/Windows Kits/|\.sdk/usr/include/"
    r"|^/usr/include/(?:[\w-]+-linux-\w+/)?(?:(?:bits|sys)/|(?:std\w+|string|ctype|math)\.h)"
    r"|^(?:\.\.?/)*(?:sysdeps|csu|nptl|libio|stdio-common)/|/glibc-[\d.]+/"
    r"|^(?:node|ext|bun):|^internal/.*\.js$|^<frozen |/lib(?:64)?/(?:python|pypy)\d[\d.]*t?/"
    r"|/Python\d+/Lib/|/lib/ruby/\d|/share/julia/|/julia/stdlib/|^\./[\w/]+\.jl$"
    r"|(?:^\$GOROOT|/(?:local|lib|opt|sdk)/go(?:lang|-?1[\d.]+)?)/src/"
)
_OTHERS_FILE = lazy_pattern(
    r"^/(?:usr|usr/local|opt/homebrew)/include/(?:[\w-]+-linux-\w+/)?([^/.]+)"
    r"|(?:^|/)(?:third[_-]?party|3rd[_-]?party|vendor)/(?:\w+\.\w+/[^/]+/)?([^/.]+?)(?:-\d[^/]*)?[/.]"
)
_BROWSER_SCRIPT = lazy_pattern(r"(?:chrome|resource|moz-src)://|self-hosted|native ")
_EXTENSION = lazy_pattern(r"(?:moz|chrome)-extension://|jar:file:")

_STANDARD_NAME = lazy_pattern(
    # Rust's `<T as Trait>::f` is the trait's, if T is plain.
    r"(?:std|__gnu_cxx|__cxxabiv1)::|(?:core|alloc|hashbrown)::[a-z]\w*::(?!.*\)(?: const)?$)"
    r"|<(?:&|mut |\*const |dyn )*(?:(?:std|core|alloc|hashbrown)::"
    r"(?!.* as (?!std::|core::|alloc::))"
    r"|[^:]* as (?:std|core|alloc)::|(?:str|char|[iuf](?:\d+|size)|\[\w+\])>)"
    r"|(?:javax?|jdk|sun|com[./]sun|kotlin|scala)[./]|System\.|<built-in |<method '"
    r"|(?:runtime|syscall|sync|reflect|fmt|strconv)\.[\w(]|(?:runtime|internal)/\w"
    # The C library, when it is linked statically or the profile names no binaries.
    r"|__(?:libc_|GI_|mem|str|cxa_|pthread_|rust_|rdl_)|_(?:IO|dl|int|Unwind)_"
    r"|operator (?:new|delete)"
    r"|(?:_start|start_thread|_*clone3?|malloc|calloc|realloc|c?free|mem(?:cpy|move|set|cmp|chr)"
    r"|str(?:len|n?cmp|chr))$|[^@]*@plt$"
)
_MAY_BE_STANDARD_CPP = lazy_pattern(r"(?:[\w:*& ]+ |[^(]*>[\w:*& ]* )?(?:std|__gnu_cxx)::")
_KNOWN_JAVA_LIBRARY = lazy_pattern(
    r"(?:org[./](?=apache|springframework|hibernate|eclipse|slf4j|junit|openjdk)"
    r"|com[./](?=fasterxml|google[./](?:common|gson|protobuf))|io[./](?=netty|grpc))(\w+)"
)
_RUNTIME_NAME = lazy_pattern(r"\((?:program|garbage collector)\)$|Builtins?[_:]|v8::|node::")
_NO_NAME = lazy_pattern(r"\((?:root|idle|[\w ]+ stacks?)\)$|\[unknown\]$")


def binary_owner(path: str) -> CodeOwner | None:
    """`path` may be a bare name."""
    path = path[:_LONGEST_PATH].replace("\\", "/")
    name = path.rpartition("/")[2]
    if _KERNEL_BINARY.fullmatch(name):
        return KERNEL
    if _NO_BINARY.fullmatch(path):
        return UNKNOWN
    if _STANDARD_BINARY.fullmatch(name) or "/lib-dynload/" in path or "/julia/sys." in path:
        return STANDARD
    if runtime := runtime_owner(name):
        return runtime
    return _package(path) or (library_owner(path) if _INSTALLED.match(path) else None)


def library_owner(path: str) -> CodeOwner:
    return CodeOwner(OwnerKind.LIBRARY, _SHARED.sub("", path.replace("\\", "/").rpartition("/")[2]))


def runtime_owner(resource: str) -> CodeOwner | None:
    runtime = owner_of(resource)
    return CodeOwner(OwnerKind.RUNTIME, runtime.title) if runtime else None


def is_shared_library(path: str) -> bool:
    return bool(_SHARED.search(path))


def file_owner(path: str) -> CodeOwner | None:
    """Judge a source file or a script's URL."""
    path = path[:_LONGEST_PATH].replace("\\", "/")
    if package := _package(path):
        return package
    if _STANDARD_FILE.search(path):
        return STANDARD
    if _BROWSER_SCRIPT.match(path):
        return SOME_RUNTIME
    if _EXTENSION.match(path):
        return CodeOwner(OwnerKind.LIBRARY, "Extensions")
    return _library_named_by(_OTHERS_FILE.search(path))


def name_owner(name: str) -> CodeOwner | None:
    """Judge a function whose file is not known."""
    if name.endswith((")", " const")) and _MAY_BE_STANDARD_CPP.match(name):
        # The namespace of a return type is not the function's.
        name = base_name(name).partition("::operator")[0].rpartition(" ")[2] + "::()"
    if _STANDARD_NAME.match(name):
        return STANDARD
    if _RUNTIME_NAME.match(name):
        return SOME_RUNTIME
    if name.endswith("_[k]"):
        return KERNEL
    return UNKNOWN if _NO_NAME.match(name) else _library_named_by(_KNOWN_JAVA_LIBRARY.match(name))


def _package(path: str) -> CodeOwner | None:
    return _library_named_by(_PACKAGE.match(path))


def _library_named_by(match: re.Match[str] | None) -> CodeOwner | None:
    return CodeOwner(OwnerKind.LIBRARY, match[match.lastindex or 0]) if match else None
