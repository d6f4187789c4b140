"""The count of libraries that have symbols."""

import contextlib

from profviewer.gui.profile.status_bar import symbols_summary
from profviewer.symbols.recorded import kernel
from profviewer.workspace.opening import open_session
from tests.formats.importers.perf_data.writing import KERNEL, Event, perf_data

TEXT = 0xFFFFFFFF81000000


def test_a_kernel_with_names_is_not_missing(tmp_path, monkeypatch):
    listed = tmp_path / "kallsyms"
    listed.write_text(f"{TEXT:x} T _text\n{TEXT + 64:x} T work\n{TEXT + 4096:x} T _etext\n")
    monkeypatch.setattr(kernel, "KALLSYMS", listed)
    monkeypatch.setattr(kernel, "is_running", lambda _: True)
    event, path = Event(), tmp_path / "perf.data"
    records = [event.kernel(TEXT, 4096), event.sample(2, KERNEL, TEXT + 70)]
    path.write_bytes(perf_data([event], records))
    with contextlib.closing(open_session(path)) as session:
        assert symbols_summary(session) == "Symbols: 1/1 library"
