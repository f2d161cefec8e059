# These tests choose musl by themselves: Debian's, or with LIBC=sysroot the hardened one.
import os
from pathlib import Path

import machine

INPUTS = Path(config.test_source_root) / "guards" / "Inputs"
machine.use_musl(config)
config.environment["PATH"] += f"{os.pathsep}{INPUTS}"
config.environment["CPATH"] += f"{os.pathsep}{INPUTS}"
if "sysroot" not in config.available_features:
    config.needs = {"!qemu-user"}
RUNTIME = f"{config.test_source_root}/../build/lib/hauberk/{machine.PROCESSOR}-musl"
config.substitutions.append(("%{runtime}", RUNTIME))
