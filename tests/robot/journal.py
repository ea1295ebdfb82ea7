"""What is known of each run of a process: when it began and ended, and what it wrote."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple


class Entry(NamedTuple):
    word: str
    life: int
    number: int
    count: int = 0


@dataclass
class Life:
    """Its times are the numbers of rounds. Between two rounds every stream is flowing."""

    number: int
    born: int
    killed: float = math.inf
    entries: dict = field(default_factory=lambda: defaultdict(list))
    """For each stream, in the order written."""
    unfinished: str = ""

    def read(self, text):
        """Takes more of the journal. A line that a kill has cut short never counts."""
        *lines, self.unfinished = (self.unfinished + text).split("\n")
        for line in lines:
            word, stream, *numbers = line.split()
            self.entries[stream].append(Entry(word, *map(int, numbers)))


class Broken(Exception):
    """A promise was not kept."""


def require(holds, *what):
    if not holds:
        raise Broken(" ".join(map(str, what)))
