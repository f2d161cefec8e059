"""`%jemalloc COMMAND` runs it with Debian's jemalloc."""

import os
from pathlib import Path

config.environment["CPATH"] += os.pathsep + str(Path(__file__).resolve().parent / "Inputs")
config.substitutions.append(("%jemalloc", "env JEMALLOC=1 preloaded libjemalloc.so.2"))
