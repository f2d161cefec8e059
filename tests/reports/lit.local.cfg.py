"""Tests of where reports go."""

import os
import subprocess
from pathlib import Path

INPUTS = Path(__file__).parent / "Inputs"
config.substitutions.append(("%daemon", f"-D_GNU_SOURCE {INPUTS / 'daemon.c'}"))
config.substitutions.append(("%listen", f"python3 {INPUTS / 'listen.py'}"))

if os.geteuid() == 0:
    config.available_features.add("root")
if subprocess.run("unshare -Urm true", shell=True, capture_output=True).returncode == 0:
    config.available_features.add("namespaces")
