"""Shorthands for the tests of installing, and of other build tools."""

from pathlib import Path

HERE = Path(__file__).resolve().parent
DRIVER_INPUTS = HERE.parent / "driver" / "Inputs"

config.substitutions += [
    ("%corrupt", str(DRIVER_INPUTS / "corrupt.c")),
    ("%main", str(DRIVER_INPUTS / "main.c")),
]
config.environment["PATH"] = f"{HERE / 'Inputs'}:{config.environment['PATH']}"

# These test the machine's own tools.
config.needs = {"!qemu-user"}
