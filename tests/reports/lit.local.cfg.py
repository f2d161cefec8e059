"""Tests of where reports go."""

from pathlib import Path

INPUTS = Path(__file__).parent / "Inputs"
config.substitutions.append(("%daemon", f"-D_GNU_SOURCE {INPUTS / 'daemon.c'}"))
config.substitutions.append(("%listen", f"python3 {INPUTS / 'listen.py'}"))
