"""Has `each-level` and `stopped` deal with `cookies`."""

import os
from pathlib import Path

HERE = Path(__file__).resolve().parent

for variable in ("CPATH", "PATH"):
    config.environment[variable] += os.pathsep + str(HERE / "Inputs")
config.environment.update(CORRUPT="stack cookie", WITH="cookies")
config.substitutions.append(("%cookies", str(HERE)))
