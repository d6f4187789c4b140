"""From the samples' chains of run-time addresses to the table of stacks."""

from __future__ import annotations

import numpy as np

from profviewer.formats.importers.perf_data import frames
from profviewer.formats.importers.perf_data.chain_store import Chains
from profviewer.formats.importers.perf_data.chains import ChainContext, addresses_of
from profviewer.formats.importers.perf_data.frames import FrameMaker, Places
from profviewer.formats.importers.perf_data.grouping import like_columns
from profviewer.formats.importers.perf_data.images import Images
from profviewer.formats.importers.perf_data.samples import RawSamples, joined, taken
from profviewer.formats.importers.stacks import root_first, stacks_of_paths
from profviewer.model.profile import Profile
from profviewer.model.table import Ints, gather
from profviewer.system.progress import Progress
from profviewer.system.threads import in_parallel

_BATCH_BYTES = 2 << 20  # of chains; a batch's columns then stay in the CPU's cache
_IDLE = -4  # in place of the moment of the idle task, which has no process


def read_stacks(
    samples: RawSamples, chains: Chains, images: Images, maker: FrameMaker, progress: Progress
) -> tuple[Profile, Ints]:
    """Return a profile that has only frames and stacks, and each sample's stack."""
    if not len(samples.time):
        return maker.frames(Places(samples.pid, samples.ip))
    moment = np.where((samples.pid == 0) & (images.moments < 0), _IDLE, images.moments)
    first, path = like_columns(samples.chain, moment, samples.context, samples.ip)
    # In the order of the file, a batch has few processes, and so few places.
    order = np.argsort(first)
    first = first[order]
    lengths = chains.lengths(samples.chain[first])
    sizes = 8 * np.cumsum(lengths + 2)
    edges = [0, *(np.flatnonzero(np.diff(sizes // _BATCH_BYTES)) + 1).tolist(), len(first)]

    def batch(part: slice) -> tuple[Places, Ints, Ints]:
        progress.check()
        rows = first[part]
        words = chains.words(samples.chain[rows])
        found = addresses_of(words, lengths[part], samples.ip[rows], samples.context[rows])
        moments = np.repeat(moment[rows], found.lengths)
        distinct, place = like_columns(found.address, moments, found.context)
        places = _places(images, *(c[distinct] for c in (moments, found.address, found.context)))
        return places, root_first(place, found.lengths), found.lengths

    progress("Reading call chains")
    batches = in_parallel(batch, list(map(slice, edges, edges[1:])))
    places = joined([done[0] for done in batches])
    distinct, same = like_columns(*places)
    # Libs then come in the order in which they were mapped.
    ranked = np.argsort(places.image[distinct], kind="stable")
    profile, frame = maker.frames(taken(places, distinct[ranked]))
    frame[ranked] = frame.copy()
    frame = frame[same]
    is_gathered = np.isin(frame, list(maker.gathered))
    paths, offset = [], 0
    while batches:
        own, place, lengths = batches.pop(0)
        paths.append(_without_repeats(frame[offset:], is_gathered[offset:], place, lengths))
        offset += len(own.image)
    stacks, stack = stacks_of_paths(*map(np.concatenate, zip(*paths, strict=True)))
    stack[order] = stack.copy()
    return profile.replace(stacks=stacks), stack[path]


def _places(images: Images, moment: Ints, address: Ints, context: Ints) -> Places:
    image = np.where(moment == _IDLE, frames.IN_IDLE_KERNEL, frames.IN_KERNEL)
    image[context == ChainContext.GUEST] = frames.IN_GUEST
    offset, user = address.copy(), np.flatnonzero(context == ChainContext.USER)
    image[user], offset[user] = images.find(moment[user], address[user])
    offset[(image == frames.UNMAPPED) | (image == frames.IN_GUEST)] = 0
    return Places(image, offset)


def _without_repeats(
    frame: Ints, is_gathered: np.ndarray, place: Ints, lengths: Ints
) -> tuple[Ints, Ints]:
    """Return the paths' frames and lengths. A run of one gathering frame becomes one frame."""
    path = gather(frame, place)
    if not is_gathered.any():
        return path, lengths
    firsts = np.cumsum(lengths) - lengths
    kept = ~gather(is_gathered, place) | (path != np.roll(path, 1))
    kept[firsts] = True
    return path[kept], np.add.reduceat(kept, firsts, dtype=np.int64)
