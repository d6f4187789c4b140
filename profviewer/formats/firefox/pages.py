"""The list of web pages, brought to the newest shape."""

from __future__ import annotations

from typing import Any

from profviewer.formats.firefox.fields import Fields


def upgrade_pages(pages: Any) -> list[dict[str, Any]]:
    tabs: dict[str, int] = {}
    upgraded = []
    for number, page in enumerate(Fields({"pages": pages}, "").children("pages"), 1):
        if "docshellId" in page:
            page.drop("historyId", "isSubFrame")
            tab = tabs.setdefault(page.text("docshellId"), len(tabs) + 1)
            page.rest.update(tabID=tab, innerWindowID=number, embedderInnerWindowID=0)
        elif "browsingContextID" in page:
            page.rest["tabID"] = page.take("browsingContextID")
        upgraded.append(page.rest)
    return upgraded
