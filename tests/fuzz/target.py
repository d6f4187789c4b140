"""One parser to fuzz: sound inputs, and a function that parses one and uses the result."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tests.formats.importers.reading import encoded


@dataclass(frozen=True)
class Target:
    seeds: Callable[[], list]
    parse: Callable[[bytes, Path], object]  # the data, and a file that it may overwrite

    def inputs(self):
        return [encoded(seed) for seed in self.seeds()]
