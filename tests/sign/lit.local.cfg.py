"""Shorthands for the signer's tests."""

import os
import shutil
from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "Inputs"

config.environment["PATH"] += os.pathsep + str(INPUTS)
config.substitutions += [
    ("%shapes", f"{INPUTS / 'shapes.c'} {INPUTS / 'shapes.S'}"),
    ("%fresh", "rm -rf %t && mkdir %t && cd %t && hauberk keygen -o key"),
]

if shutil.which("go", path=config.environment["PATH"]):
    config.available_features.add("go")
    # Without its cache, Go compiles its runtime afresh.
    config.environment["GOCACHE"] = os.environ.get(
        "GOCACHE", str(Path(config.test_exec_root) / "go-cache")
    )
