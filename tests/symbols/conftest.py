import sys

import pytest

from profviewer.symbols.dwarf import sections
from profviewer.symbols.providers import debug_lines as lines


@pytest.fixture(params=["symbolic", "own reader"])
def either_reader(request, monkeypatch):
    if request.param == "own reader":  # as on Windows, and with sections too large to read whole
        monkeypatch.setitem(sys.modules, "profviewer.symbols.native.lines", None)
        monkeypatch.setattr(sections, "_WHOLE_BYTES", 0)
    else:
        monkeypatch.setattr(lines, "QUICK_BYTES", -(10**12))


@pytest.fixture(autouse=True)
def without_perf_cache(tmp_path_factory, monkeypatch):
    """perf keeps every binary that it records in ~/.debug, where a missing one would be found."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.getbasetemp()))
