"""What the user is told of a recording: the machine, the command, and what is missing from it."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import Any

from profviewer.formats.importers import values
from profviewer.formats.importers.perf_data.attributes import Event
from profviewer.formats.importers.perf_data.header import FileHeader
from profviewer.formats.importers.perf_data.images import Images
from profviewer.formats.importers.perf_data.records import RecordKind
from profviewer.formats.importers.perf_data.scan import Scan
from profviewer.formats.importers.perf_data.unwind import Outcome
from profviewer.model.code_files import MappedFile
from profviewer.text import counted

_MOST_NAMED = 5
_FEWER = "Take fewer samples, with a lower --rate (perf's -F) or a longer period in -e"
_REBUILT = "is not the file that ran"


def meta_keys(header: FileHeader, arch: str) -> dict[str, Any]:
    """Return the facts under the processed format's keys, so that they are saved and shown."""
    features = header.features
    events = [_described(e) for e in header.events.all if not e.name.startswith("dummy")]
    facts = {
        "Recording": {"Events": ", ".join(events)},
        "Machine": {"Host": features.host, "Processor id": features.cpu_id},
    }
    keys = {
        "importedFrom": f"perf {features.version}".strip(),
        "arguments": shlex.join(features.command),
        "oscpu": features.release and f"Linux {features.release}",
        "profviewerEvents": ", ".join(events),
        "abi": arch,
        "CPUName": features.cpu,
        "logicalCPUs": features.cpus,
        "mainMemory": features.memory,
        "extra": [
            {"label": title, "entries": entries}
            for title, rows in facts.items()
            if (entries := [_entry(label, value) for label, value in rows.items() if value])
        ],
    }
    return {key: value for key, value in keys.items() if value}


def _entry(label: str, value: str) -> dict[str, str]:
    return {"label": label, "format": "string", "value": value}


def _described(event: Event) -> str:
    if event.frequency:
        return f"{event.name} at {event.frequency} Hz"
    return f"{event.name} every {event.period}" if event.period else event.name


def file_warnings(scan: Scan) -> Iterator[str]:
    header, lost, count = scan.header, scan.side_band.lost, len(scan.samples.time)
    if header.is_cut:
        yield (
            "The file is cut short, or perf is still writing it. "
            f"It is read as far as it goes: {counted(count, 'sample')}."
        )
    elif header.lacks_features:
        yield "The file is cut short after its samples, so some facts about them are missing."
    elif not count:
        yield "The recording has no samples. The program may have ended before the first was due."
    # When it ends, perf adds up as lost samples what the kernel has reported as lost records.
    if missing := max(lost.values(), default=0):
        yield (
            f"{counted(missing, 'sample')} ({missing / (missing + count):.1%}) "
            f"{'was' if missing == 1 else 'were'} lost while recording, so the weights may be "
            f"too low. {_FEWER}, or copy less with --call-graph fp. A larger buffer helps too: "
            "`profviewer record` asks for one where `ulimit -l` allows, and perf takes -m."
        )
    if throttled := scan.counts[RecordKind.THROTTLE]:
        yield (
            f"The kernel paused sampling {counted(throttled, 'time')} because it was too frequent, "
            f"so the weights may be too low. {_FEWER}."
        )
    if strays := scan.counts[RecordKind.SAMPLE] - count:
        yield f"Skipped {counted(strays, 'sample')} of an event that the file does not describe."
    if scan.counts[RecordKind.AUXTRACE]:
        yield "The hardware trace in this file is not read. `perf inject --itrace` samples it."


def unwind_warnings(outcome: Outcome, images: Images) -> Iterator[str]:
    def share(count: int) -> str:
        return f"{count:,} of {counted(outcome.walked, 'stack')} ({count / outcome.walked:.1%})"

    if outcome.cut:
        more = min(4 * outcome.dump_size, 65528)
        advice = f" Record with --call-graph dwarf,{more}." * (more > outcome.dump_size)
        yield (
            f"{share(outcome.cut)} are cut by the size of the stack dump, "
            f"{outcome.dump_size:,} bytes, and lack their outer callers.{advice}"
        )
    for image, count in outcome.without_binary.most_common(_MOST_NAMED):
        yield (
            f"{share(count)} end in {_name(images, image)}, which is needed to unwind them: "
            f"{images.missing[image]}. Name a folder that holds the recorded build with "
            "--symbols, and open the recording again."
        )
    if others := outcome.without_binary.most_common()[_MOST_NAMED:]:
        count = sum(count for _, count in others)
        yield f"{share(count)} end in {counted(len(others), 'other file')} that cannot be found."
    if 100 * outcome.lost > outcome.walked:
        yield f"{share(outcome.lost)} end early, where neither unwind data nor the dump leads on."
    if outcome.foreign:
        yield (
            f"{counted(outcome.foreign, 'stack')} could not be unwound: only those of x86-64 and "
            "AArch64 can. Print the recording with `perf script -F +pid`, and open that."
        )


def identity_warnings(images: Images) -> Iterator[str]:
    # Without a build id, the symbolizer cannot tell that a file is another build.
    rebuilt = sorted({why for why in images.missing.values() if _REBUILT in why})
    for why in rebuilt[:_MOST_NAMED]:
        yield (
            f"{why}, so its functions have no names. Name a folder that holds the recorded "
            "build with --symbols, or record again."
        )
    if others := rebuilt[_MOST_NAMED:]:
        yield f"The same holds for {counted(len(others), 'other file')}."
    if names := sorted({_name(images, image) for image in images.uncertain()}):
        yield (
            f"The recording has no build id for {', '.join(names[:_MOST_NAMED])}. A file that fits "
            "the samples is used, and may be another build. Record with --buildid-mmap."
        )


def _name(images: Images, image: int) -> str:
    file = images.all[image]
    return values.base_name(file.path) if isinstance(file, MappedFile) else file.lib.name
