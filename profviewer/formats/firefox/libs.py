"""Library records of every age."""

from __future__ import annotations

import re
from typing import Any

from profviewer.formats.firefox.fields import Fields
from profviewer.model.profile import Lib


def read_lib(raw: Any) -> Lib:
    fields = Fields(raw, "a lib")
    # Addresses in the model are relative to the lib, so where it was mapped no longer matters.
    fields.drop("start", "end", "offset")
    if "debugName" not in fields and "path" not in fields:
        return _oldest_lib(fields)
    return Lib(
        name=fields.text("name"),
        path=fields.text("path"),
        debug_name=fields.text("debugName"),
        debug_path=fields.text("debugPath"),
        debug_id=fields.text("breakpadId"),
        code_id=fields.text("codeId"),
        arch=fields.text("arch"),
        extra=fields.rest,
    )


def _oldest_lib(fields: Fields) -> Lib:
    path = fields.text("name")
    debug_name = fields.text("pdbName") or re.split(r"[/\\]", path)[-1]
    signature = re.sub("[{}-]", "", fields.text("pdbSignature")).upper() + fields.text("pdbAge")
    return Lib(
        name=debug_name.removesuffix(".pdb"),
        path=path,
        debug_name=debug_name,
        debug_id=fields.text("breakpadId") or signature,
        code_id=fields.text("codeId"),
        arch=fields.text("arch"),
    )
