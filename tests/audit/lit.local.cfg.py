"""Shorthands for the audit's tests."""

import os
from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "Inputs"

config.environment["PATH"] += os.pathsep + str(INPUTS)
config.substitutions += [
    ("%methods", str(INPUTS / "methods.c")),
    ("%buffers", str(INPUTS / "buffers.c")),
    ("%waiter", str(INPUTS / "waiter.c")),
    ("%fresh", "rm -rf %t && mkdir %t && cd %t"),
]
