#!/usr/bin/env python3
"""Tells how many of a file's sequences of code bytes occur anywhere in the code of another."""

import argparse
import subprocess
from pathlib import Path

LLVM = subprocess.check_output(Path(__file__).resolve().with_name("llvm"), text=True).strip()
OBJCOPY = f"{LLVM}/bin/llvm-objcopy"
SECTIONS = (".text", ".hauberk.text")
LENGTHS = (12, 32)


def text(path: Path) -> bytes:
    commands = ([OBJCOPY, "-O", "binary", "-j", name, "--", str(path), "-"] for name in SECTIONS)
    return b"".join(map(subprocess.check_output, commands))


def sequences(code: bytes, length: int) -> list[bytes]:
    return [code[start : start + length] for start in range(len(code) - length + 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs=2, type=Path)
    first, second = map(text, parser.parse_args().files)
    if len(first) < max(LENGTHS):
        parser.error("the first file has too little code in .text")
    print(f"bytes of code: {len(first)} and {len(second)}")
    for length in LENGTHS:
        own, others = sequences(first, length), set(sequences(second, length))
        share = sum(sequence in others for sequence in own) / len(own)
        print(f"{length}-byte sequences that survive: {100 * share:.2f} %")


if __name__ == "__main__":
    main()
