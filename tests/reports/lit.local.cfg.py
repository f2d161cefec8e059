"""Tests of where reports go."""

from pathlib import Path

INPUTS = Path(__file__).parent / "Inputs"
config.substitutions.append(("%daemon", f"-D_GNU_SOURCE {INPUTS / 'daemon.c'}"))
config.substitutions.append(("%listen", f"python3 {INPUTS / 'listen.py'}"))

# The runtime walks a log's path from the root, which the emulator would redirect.
if "qemu-user" in config.available_features:
    config.environment["LD_LIBRARY_PATH"] = config.environment["QEMU_LD_PREFIX"] + "/lib"
    config.environment["QEMU_LD_PREFIX"] = "/"
