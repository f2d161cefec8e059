import os
from pathlib import Path

INPUTS = str(Path(__file__).resolve().parent / "Inputs")
config.environment["PATH"] += os.pathsep + INPUTS
config.environment["CPATH"] += os.pathsep + INPUTS
