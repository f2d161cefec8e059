"""Shorthands for the signer's tests."""

import os
from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "Inputs"

config.environment["PATH"] += os.pathsep + str(INPUTS)
config.substitutions += [
    ("%shapes", f"{INPUTS / 'shapes.c'} {INPUTS / 'shapes.S'}"),
    ("%fresh", "rm -rf %t && mkdir %t && cd %t && hauberk keygen -o key"),
]

# Without its cache, Go compiles its runtime afresh.
config.environment["GOCACHE"] = os.environ.get("GOCACHE", f"{config.test_exec_root}/go-cache")

# The command takes no other processor.
config.needs = {"x86_64"}
