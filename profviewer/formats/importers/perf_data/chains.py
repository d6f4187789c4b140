"""Call chains as the kernel writes them: addresses, innermost first, among marks of context.

The address after a mark is that of an interrupted instruction. The others are return addresses.
"""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from profviewer.formats.importers.perf_data.fields import Data
from profviewer.model.table import Bools, Ints


class ChainContext(IntEnum):
    """Whose code an address is in."""

    USER = 0
    KERNEL = 1
    GUEST = 2  # a virtual machine's, or the hypervisor's


FIRST_MARK = 2**64 - 4095
USER_MARK, DEFERRED_MARK, _KERNEL_MARK = 2**64 - 512, 2**64 - 640, 2**64 - 128
USER = USER_MARK.to_bytes(8, "little")

CONTEXT_OF_MODE = np.array([0, 1, 0, 2, 2, 2, 0, 0], np.int8)
"""By the lowest three bits of a record's `misc`."""


def slices(data: Data, starts: Ints, ends: Ints) -> Iterable[bytes]:
    return map(data.__getitem__, map(slice, starts.tolist(), ends.tolist()))


def split_at_user(chain: bytes) -> tuple[bytes, bytes]:
    """Return the kernel's part of a chain, and the user's, which starts with its mark."""
    at = chain.find(USER)
    while at > 0 and at % 8:
        at = chain.find(USER, at + 1)
    return (chain, b"") if at < 0 else (chain[:at], chain[at:])


class Addresses(NamedTuple):
    """The frames of some chains, end to end and innermost first."""

    address: Ints  # a caller's is inside its call
    context: Ints
    lengths: Ints


def addresses_of(words: Ints, sizes: Ints, ip: Ints, context: Ints) -> Addresses:
    """Take the marks out of chains, and start each with its sample's own address."""
    firsts = np.cumsum(sizes) - sizes
    # Two more words at the head of each: the sample's context, and its address.
    marks = np.array([USER_MARK, _KERNEL_MARK, FIRST_MARK], np.uint64)[context]
    heads = np.stack([marks, np.minimum(ip, FIRST_MARK - 1)], axis=1).ravel()
    words = np.insert(words, np.repeat(firsts, 2), heads)
    firsts += 2 * np.arange(len(sizes))
    is_mark = words >= FIRST_MARK
    places = np.flatnonzero(is_mark)
    contexts = np.repeat(_contexts(words[places]), np.diff(places, append=len(words)))
    is_return = ~np.roll(is_mark, 1)
    kept: Bools = ~is_mark
    # The chain repeats the sample's address or, after a skid, has a later one in its place.
    real = np.flatnonzero(kept)
    second = np.append(real, len(words))[real.searchsorted(firsts + 2)]
    inside = second < firsts + 2 + sizes
    second, first = second[inside], firsts[inside] + 1
    repeats = contexts[second] == contexts[first]
    has_ip = words[first] != 0
    kept[second[repeats & has_ip]] = False
    kept[first[~has_ip]] = False
    is_return[second] = False
    words -= is_return & (words > 0)
    return Addresses(words[kept], contexts[kept], np.add.reduceat(kept, firsts, dtype=np.int64))


def _contexts(marks: Ints) -> Ints:
    contexts = np.full(len(marks), ChainContext.GUEST, np.int8)
    contexts[marks == _KERNEL_MARK] = ChainContext.KERNEL
    contexts[marks == USER_MARK] = ChainContext.USER
    return contexts
