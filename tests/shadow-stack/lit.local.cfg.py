import os
from pathlib import Path

HERE = Path(__file__).resolve().parent
config.environment["PATH"] += os.pathsep + str(HERE / "Inputs")
for folder in ("guards", "pointers", "jitter"):
    config.environment["CPATH"] += os.pathsep + str(HERE.parent / folder / "Inputs")
# The emulator is kept there.
config.environment["HOME"] = os.environ["HOME"]
