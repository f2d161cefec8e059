"""Shorthands for the tests of `diversify`."""

import os
from pathlib import Path

HERE = Path(__file__).resolve().parent

config.environment.pop("HAUBERK_FLAGS")
config.substitutions += [
    ("%diversify", "hauberk-cc -fhauberk=diversify"),
    ("%many", str(HERE / "Inputs" / "many.c")),
    ("%returns", str(HERE.parent / "returns")),
    ("%sign", str(HERE.parent / "sign" / "Inputs")),
    ("%fresh", "rm -rf %t && mkdir %t && cd %t"),
]
for folder in (HERE, HERE.parent / "sign"):
    config.environment["PATH"] += os.pathsep + str(folder / "Inputs")
