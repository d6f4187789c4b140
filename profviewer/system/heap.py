"""How our own processes use glibc's heap. Elsewhere these do nothing."""

from __future__ import annotations

import ctypes
import sys
import threading

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8
_MADV_HUGEPAGE = 14
_TRIM_DELAY = 0.02
_HUGE_BYTES = 400 << 20
_ARENA_BYTES = 60 << 20  # a thread's heap holds 64 MB at most

_may_use_huge_pages = threading.Event()


def keep_one_heap() -> None:
    """Reuse freed memory, until `trim_soon`. Call it before any thread starts.

    By default each array over 32 MB gets fresh pages, and the kernel's clearing them is a sixth of
    a huge profile's query. And with an arena for each thread, much of a closed profile's memory
    could not be given back.
    """
    _call_glibc("mallopt", _M_ARENA_MAX, 1)
    _keep_freed_memory()


def _keep_freed_memory() -> None:
    _call_glibc("mallopt", _M_MMAP_MAX, 0)
    _call_glibc("mallopt", _M_TRIM_THRESHOLD, -1)


def use_huge_pages() -> None:
    """Reuse freed memory, in huge pages. For a process that ends soon: a window must not wait.

    Most of a page's cost is the fault that first touches it: a tenth of the time that a big file
    takes. The block that is marked here costs no memory until the heap hands it out again.

    Other threads keep their own arenas. Indexing a build makes millions of small allocations, and
    with one lock for all threads, both it and the reading beside it take half as long again.
    """
    _keep_freed_memory()
    _may_use_huge_pages.set()
    _mark_huge(_HUGE_BYTES)


def use_huge_pages_in_thread() -> None:
    """The same for the arena of this thread, if the process has chosen them."""
    if _may_use_huge_pages.is_set():
        _mark_huge(_ARENA_BYTES)


def _mark_huge(size: int) -> None:
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        libc.valloc.restype = ctypes.c_void_p
        block = ctypes.c_void_p(libc.valloc(size))
        libc.madvise(block, size, _MADV_HUGEPAGE)  # only advice, so it may fail
        libc.free(block)


def trim_soon() -> None:
    """Give free memory back. That locks the heap, so it waits for the caller to finish first."""
    trim = threading.Timer(_TRIM_DELAY, _call_glibc, ("malloc_trim", 0))
    trim.daemon = True
    trim.start()


def _call_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
