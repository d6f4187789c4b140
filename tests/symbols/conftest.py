import sys

import pytest

from profviewer.symbols.binary import lines
from profviewer.symbols.dwarf import sections


@pytest.fixture(params=["symbolic", "own reader"])
def either_reader(request, monkeypatch):
    if request.param == "own reader":  # as on Windows, and with sections too large to read whole
        monkeypatch.setitem(sys.modules, "profviewer.symbols.native.lines", None)
        monkeypatch.setattr(sections, "_WHOLE_BYTES", 0)
    else:
        monkeypatch.setattr(lines, "QUICK_BYTES", -(10**12))
