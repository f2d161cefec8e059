"""Shorthands for the audit's tests."""

import os
from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "Inputs"

config.environment["PATH"] += os.pathsep + str(INPUTS)
config.substitutions.append(("%methods", str(INPUTS / "methods.c")))
