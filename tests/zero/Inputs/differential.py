#!/usr/bin/env python3
"""Usage: differential.py FOLDER FIRST_SEED COUNT

Builds random programs with `zero`, and fails if one's output changes with the pattern in unused
memory, or differs from that of a build that zeroes everything and proves nothing. Plain clang's
build must leak, and the analysis must have spared something.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from generate import ELSEWHERE, source

BATCH = 100
HERE = Path(__file__).parent
ENVIRONMENT = {**os.environ, "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
# Each batch takes the next of these, beside -O0.
LEVELS = [
    "-O2",
    "-O2 -flto",
    "-O2 -fhauberk-zero=leaks",
    "-O3 -flto=thin -fhauberk=default",
    "-Os -fwrapv",
    "-O2 -flto -fhauberk-zero=leaks -fhauberk=baseline",
    "-O1",
]


def build(folder, flags):
    """Gives the output of each seed for two patterns, and the number of zeroed allocations."""
    command = ["hauberk-cc", "-fhauberk=zero", *flags.split(), "-w", "-fuse-ld=lld", "-Wl,-z,now"]
    command += ["-Rpass=hauberk-zero", "-fno-caret-diagnostics", f"-I{HERE}"]
    command += ["programs.c", "elsewhere.c", "-o", "programs"]
    made = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if made.returncode:
        sys.exit(f"{flags}: {made.stderr[-3000:]}")
    outputs = []
    for pattern in "Az":
        run = subprocess.run([folder / "programs", pattern], env=ENVIRONMENT, capture_output=True)
        parts = re.split(rb"\n<seed (\d+)>", run.stdout)
        outputs.append(list(zip(map(int, parts[1::2]), parts[2::2], strict=True)))
        if run.returncode and "none" not in flags:
            sys.exit(f"{flags}: status {run.returncode} after seed {outputs[-1][-1:]}")
    return outputs, made.stderr.count("remark: zeroed") - made.stderr.count("only the slack")


def differing(one, other):
    return sorted({a[0] for a, b in zip(one, other, strict=False) if a != b})


def main():
    folder, first, count = Path(sys.argv[1]).resolve(), int(sys.argv[2]), int(sys.argv[3])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "elsewhere.c").write_text(ELSEWHERE)
    leaking = allocations = zeroed = 0
    for start in range(first, first + count, BATCH):
        level = LEVELS[start // BATCH % len(LEVELS)]
        seeds = range(start, min(start + BATCH, first + count))
        (folder / "programs.c").write_text(source(seeds, reads_steer="leaks" not in level))
        if start == first:
            leaking = len(differing(*build(folder, "-O0 -fhauberk=none")[0]))
        (expected, _), all_zeroed = build(folder, "-O0 -fhauberk-zero=all")
        allocations += all_zeroed
        for flags in ["-O0", level]:
            outputs, some_zeroed = build(folder, flags)
            zeroed += some_zeroed if flags == "-O0" else 0
            wrong = [seed for output in outputs for seed in differing(expected, output)]
            if wrong:
                sys.exit(f"{flags}: unwritten bytes in the output of seeds {sorted(set(wrong))}")
    print(f"{count} programs; at -O0, {zeroed} of {allocations} allocations zeroed")
    print(f"with plain clang, {leaking} of the first {min(BATCH, count)} leak")
    if not leaking or zeroed >= allocations:
        sys.exit("this run shows nothing")


main()
