"""Shorthands for the driver's tests."""

from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "Inputs"

# Lit expands these before its own, so `%stopped` is not read as `%s`.
config.substitutions += [
    ("%corrupt", str(INPUTS / "corrupt.c")),
    ("%main", str(INPUTS / "main.c")),
    ("%stopped", str(INPUTS / "stopped")),
]
