"""One name means one thing."""

import re
from collections import Counter
from pathlib import Path

import profviewer


def test_no_class_name_is_defined_twice():
    texts = (
        path.read_text(encoding="utf-8") for path in Path(profviewer.__file__).parent.rglob("*.py")
    )
    names = Counter(name for text in texts for name in re.findall(r"(?m)^class (\w+)", text))
    assert names["Profile"] == 1
    assert [name for name, count in names.items() if count > 1] == []
