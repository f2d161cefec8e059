"""Configuration for the lit tests. They run against the install tree in build/."""

import os
from pathlib import Path

import lit.formats

TESTS = Path(__file__).resolve().parent
ROOT = TESTS.parent
LLVM_BIN = "/usr/lib/llvm-22/bin"

config.name = "hauberk"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cpp", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(TESTS)
config.test_exec_root = str(ROOT / "build" / "tests")

config.environment["PATH"] = os.pathsep.join(
    [str(ROOT / "build" / "bin"), str(TESTS / "Inputs"), LLVM_BIN, os.environ["PATH"]]
)
config.substitutions.append(("%root", str(ROOT)))

CPU_FLAGS = set(Path("/proc/cpuinfo").read_text().split())
config.available_features |= CPU_FLAGS & {"ospke", "avx", "avx2", "avx512f"}
