"""`%jemalloc COMMAND` runs it with Debian's jemalloc, which is for glibc."""

import os
from pathlib import Path

config.environment["CPATH"] += os.pathsep + str(Path(__file__).resolve().parent / "Inputs")
JEMALLOC = "env JEMALLOC=1 preloaded libjemalloc.so.2"
config.substitutions.append(("%jemalloc", JEMALLOC if "glibc" in config.available_features else ""))
