"""Shorthands for the lint's tests."""

import os
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent

for folder in ("lint", "audit"):
    config.environment["PATH"] += os.pathsep + str(TESTS / folder / "Inputs")
config.substitutions.append(
    ("%findings", "FileCheck %s --implicit-check-not=warning: --implicit-check-not=error:")
)
