"""Shorthands for the driver's tests."""

from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "Inputs"

config.substitutions += [
    ("%corrupt", str(INPUTS / "corrupt.c")),
    ("%main", str(INPUTS / "main.c")),
]
