"""What old files, and writers that leave columns out, say in another way than today's tables."""

from __future__ import annotations

import numpy as np

from profviewer.formats.firefox.fields import Columns, Strings, check_rows
from profviewer.formats.firefox.locations import old_label, parse_location, url_resource
from profviewer.formats.json.numbers import Numbers
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Ints, follow, renumber
from profviewer.model.tables import NativeSymbols, ResourceKind, Resources, Sources


def repair_frame_categories(stacks: Columns, frames: Columns) -> None:
    """If only the stacks have categories, as in Lean's files, give each frame its last stack's."""
    if "category" in frames or "category" not in stacks:
        return
    frame = stacks.ints("frame")
    stacks.rest["frame"] = Numbers(frame)
    check_rows(frame, frames.length, stacks.name("frame"), "frames", lowest=0)
    last = np.full(frames.length, NONE, np.int64)
    np.maximum.at(last, frame, np.arange(len(frame)))
    for key, fill in (("category", NONE), ("subcategory", 0)):
        frames.rest[key] = Numbers(follow(stacks.ints(key, fill), last, fill))


def with_sources(profile: Profile, file_name: Ints) -> Profile:
    """Make the sources from each func's file name."""
    named = np.zeros(file_name.max(initial=0).item() + 2, np.bool_)
    named[file_name] = True
    source = follow(renumber(named[:-1]), file_name)
    return profile.replace(
        sources=Sources(path=np.flatnonzero(named[:-1])), funcs=profile.funcs.replace(source=source)
    )


def with_native_symbols(profile: Profile, func_lib: Ints, func_address: Ints) -> Profile:
    """Make a symbol of each func that has a lib and an address."""
    native = (func_lib >= 0) & (func_address >= 0)
    symbols = NativeSymbols(
        lib=func_lib[native], address=func_address[native], name=profile.funcs.name[native]
    )
    frames = profile.frames.replace(native_symbol=renumber(native)[profile.frames.func])
    return profile.replace(native_symbols=symbols, frames=frames)


def upgrade_funcs(profile: Profile, strings: Strings, version: int) -> Profile:
    if version < 4:
        profile = _split_js_names(profile, strings)
    elif version < 18:
        profile = _split_file_names(profile, strings)
    if version < 17:
        labels = [old_label(strings.texts[name]) for name in profile.funcs.name.tolist()]
        funcs = profile.funcs.replace(
            name=strings.add_all(name for name, _ in labels),
            relevant_for_js=[relevant for _, relevant in labels],
        )
        profile = profile.replace(funcs=funcs)
    return profile


def _split_js_names(profile: Profile, strings: Strings) -> Profile:
    """Take the script and line out of names such as `f (url:line)`, and group by web origin."""
    funcs = profile.funcs
    name, line, column = funcs.name.copy(), funcs.line.copy(), funcs.column.copy()
    file_name = follow(profile.sources.path, funcs.source)
    for func in np.flatnonzero(funcs.is_js).tolist():
        place = parse_location(strings.texts[name[func]])
        if place.url is not None:
            name[func] = strings.add(place.name.removeprefix("(root scope) "))
            file_name[func] = strings.add(place.url)
            line[func] = NONE if place.line is None else place.line
            column[func] = NONE if place.column is None else place.column
    profile = profile.replace(
        funcs=funcs.replace(name=name, line=line, column=column),
        resources=_by_origin(profile.resources, strings),
    )
    return with_sources(profile, file_name)


def _by_origin(resources: Resources, strings: Strings) -> Resources:
    name, kind, host = resources.name.copy(), resources.kind.copy(), resources.host.copy()
    for row in np.flatnonzero(kind == ResourceKind.URL).tolist():
        origin, kind[row], host_name = url_resource(strings.texts[name[row]])
        name[row], host[row] = strings.add(origin), strings.add(host_name)
    return resources.replace(name=name, kind=kind, host=host)


def _split_file_names(profile: Profile, strings: Strings) -> Profile:
    """Undo an old fault that took `url:line` for the file, and the column for the line."""
    funcs = profile.funcs
    line, column = funcs.line.copy(), funcs.column.copy()
    file_name = follow(profile.sources.path, funcs.source)
    for func in np.flatnonzero(funcs.is_js & (file_name >= 0)).tolist():
        url, _, number = strings.texts[file_name[func]].rpartition(":")
        if url and number.isdecimal() and len(number) < 10:
            file_name[func], column[func], line[func] = strings.add(url), line[func], int(number)
    return with_sources(profile.replace(funcs=funcs.replace(line=line, column=column)), file_name)


def with_jit_subcategories(profile: Profile, implementation: Ints) -> Profile:
    """Turn each frame's JIT tier into a subcategory, if the file has none of its own."""
    names = [category.name for category in profile.categories]
    jitted = implementation >= 0
    if not jitted.any() or "JavaScript" not in names:
        return profile
    if any(len(category.subcategories) > 1 for category in profile.categories):
        return profile
    js, frames = names.index("JavaScript"), profile.frames
    tiers, tier = np.unique(implementation[jitted], return_inverse=True)
    old = profile.categories[js]
    added = tuple(f"JIT ({profile.strings[text]})" for text in tiers.tolist())
    categories = list(profile.categories)
    categories[js] = old.replace(subcategories=old.subcategories + added)
    subcategory = frames.subcategory.astype(np.int32)
    subcategory[jitted] = 1 + tier
    return profile.replace(
        categories=tuple(categories),
        frames=frames.replace(
            category=np.where(jitted, js, frames.category), subcategory=subcategory
        ),
    )
