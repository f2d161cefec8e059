"""Shorthands for the tests of what packagers do to hardened files."""

import os
from pathlib import Path

HERE = Path(__file__).resolve().parent
INPUTS = HERE / "Inputs"

config.environment["PATH"] += os.pathsep + str(INPUTS)
config.environment["CPATH"] += os.pathsep + str(HERE.parent / "pointers" / "Inputs")
config.substitutions += [
    ("%program", str(INPUTS / "program.c")),
    ("%library", str(INPUTS / "library.c")),
    ("%new-patchelf", str(HERE.parent.parent / "build" / "venv" / "bin" / "patchelf")),
    ("%fresh", "rm -rf %t && mkdir %t && cd %t"),
]
