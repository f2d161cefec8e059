"""Here `stopped` expects a corrupt pointer, and frame pointers make no difference."""

import os
from pathlib import Path

config.environment["CORRUPT"] = ".*pointer"
config.environment["HOSTED"] = "1"
config.environment["FRAMES"] = "-fomit-frame-pointer"
config.environment["CPATH"] += os.pathsep + str(Path(__file__).resolve().parent / "Inputs")
