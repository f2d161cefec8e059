import os
import platform
from pathlib import Path

INPUTS = str(Path(__file__).resolve().parent / "Inputs")
config.environment["PATH"] += os.pathsep + INPUTS
config.environment["CPATH"] += os.pathsep + INPUTS

KERNEL = tuple(int(part) for part in platform.release().split("-")[0].split(".")[:2])
UNFILTERED = "Seccomp:\t0" in Path("/proc/self/status").read_text()
if KERNEL >= (6, 12) and UNFILTERED and "ospke" in config.available_features:
    config.available_features = config.available_features | {"signal-stacks"}
