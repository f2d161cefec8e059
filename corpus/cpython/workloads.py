"""Usage: workloads.py NAME... Each takes about a third of a second."""

import json
import pickle
import re
import sys
from dataclasses import dataclass


@dataclass
class Point:
    x: float
    y: float

    def __add__(self, other: "Point") -> "Point":
        return Point(self.x + other.x, self.y + other.y)


def objects() -> None:
    """Method calls, operators and allocation, all through the slots of types."""
    total = Point(0, 0)
    for number in range(400_000):
        total += Point(number, number / 2)
    assert total.x == 2 * total.y


def containers() -> None:
    """Hashing, comparing, iterating and sorting."""
    for _ in range(10):
        table = {str(number): (number % 97, number) for number in range(30_000)}
        assert len({first for first, _ in sorted(table.values())}) == 97


def text() -> None:
    """Modules that are written in C."""
    records = [{"id": number, "tags": ["a", f"item {number}"]} for number in range(5000)]
    for _ in range(15):
        written = json.dumps(records)
        assert len(re.findall(r"item (\d+)", written)) == len(records)
        assert pickle.loads(pickle.dumps(json.loads(written))) == records


def load_numpy() -> None:
    __import__("numpy")


def arrays() -> None:
    """Small arrays and scalars, so that most calls go through the slots of numpy's types."""
    import numpy

    vector = numpy.arange(8.0)
    total = 0
    for _ in range(60_000):
        scaled = vector * 2 + 1
        total += scaled[3] * scaled[4] + max(scaled)
    assert total == 60_000 * 78


for name in sys.argv[1:]:
    globals()[name]()
