"""Configuration for the lit tests. They run against the install tree in build/."""

import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parent
ROOT = TESTS.parent
LLVM = subprocess.check_output([ROOT / "scripts/llvm"], text=True).strip()
LLVM_VERSION = subprocess.check_output([ROOT / "scripts/llvm", "--version"], text=True).strip()
LLVM_BIN = f"{LLVM}/bin"

sys.dont_write_bytecode = True
sys.path.insert(0, str(TESTS / "Inputs"))
import machine  # noqa: E402

config.name = "hauberk"
config.test_format = machine.Format()
config.suffixes = [".c", ".cpp", ".ll", ".mir", ".test"]
# The slow tiers run only if they are named.
config.excludes = ["Inputs", "shadow-stack", "sysroot"]
config.test_source_root = str(TESTS)

config.environment["PATH"] = os.pathsep.join(
    [str(ROOT / "build" / "bin"), str(TESTS / "Inputs"), LLVM_BIN, os.environ["PATH"]]
)
config.environment["NATIVE_PATH"] = config.environment["PATH"]
config.environment["PROCESSOR"] = machine.PROCESSOR
config.environment["CPATH"] = str(TESTS / "Inputs")
# A failure under `max` must be one that can be had again.
config.environment["HAUBERK_FLAGS"] = "-fhauberk-seed=1"
config.substitutions += [("%root", str(ROOT)), ("%inputs", str(TESTS / "Inputs"))]
config.substitutions += [("%zero", str(TESTS / "zero" / "Inputs"))]
config.substitutions += [("%{llvm}", LLVM), ("%{llvm-version}", LLVM_VERSION)]
# For a control that jumps to the marker. With marked start files, arm64 enforces landing pads.
NO_PADS = "-mbranch-protection=none" if machine.PROCESSOR == "aarch64" else ""
config.substitutions += [("%no_pads", NO_PADS)]
config.substitutions += [
    ("%{frame-lowering}", "prolog-epilog" if int(LLVM_VERSION) > 22 else "prologepilog")
]
PASSES = ROOT / "build" / "passes.so"
config.substitutions += [("%opt", f"opt -load-pass-plugin {PASSES} -S")]
config.substitutions += [("%llc", f"llc -load {PASSES} -verify-machineinstrs -o -")]

config.environment["THOROUGH"] = os.environ.get("THOROUGH", "")
try:
    config.available_features |= machine.features()
except OSError as error:
    lit_config.fatal(f"{error}. For another processor, use scripts/run-lit.")
# What every test of a folder needs.
config.needs = set()

config.test_exec_root = str(ROOT / "build" / "tests")
if machine.CROSS:
    config.test_exec_root += "-pauth" if "pauth" in config.available_features else "-aes"
    # Under their usual names, compilers and binutils are then those for that processor.
    config.environment["PATH"] = f"{TESTS / 'Inputs' / 'cross'}:{config.environment['PATH']}"
    LIBRARIES = ROOT / "build" / "arm64-libraries" / "usr" / "lib" / "aarch64-linux-gnu"
    config.environment["LD_LIBRARY_PATH"] = str(LIBRARIES)
    config.environment |= {name: os.environ[name] for name in ("QEMU_CPU", "QEMU_LD_PREFIX")}

if machine.LIBC != "glibc":
    config.test_exec_root += f"-{machine.LIBC}{'-static' if machine.STATIC else ''}"
    if machine.LIBC == "sysroot" and not machine.SYSROOT.is_dir():
        lit_config.fatal(f"{machine.SYSROOT} is missing. `make test-sysroot` builds it.")
    machine.use_musl(config)
