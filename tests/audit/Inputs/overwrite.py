#!/usr/bin/env python3
"""Usage: overwrite.py FILE FUNCTION AFTER PATTERN

Puts no-ops in place of one instruction of a linked file: in the function, the first that matches
the pattern and follows one that matches AFTER.
"""

import re
import subprocess
import sys
from pathlib import Path

path, function, after, pattern = sys.argv[1:]
command = ["objdump", "-dF", "--insn-width=16", f"--disassemble={function}", path]
listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
start, offset = re.search(r"^(\w+) <.*File Offset: (\w+)\):$", listing, re.MULTILINE).groups()
lines = re.findall(r"^ *(\w+):\t([^\t]+)\t(.*)$", listing, re.MULTILINE)
first = next(index for index, line in enumerate(lines) if re.search(after, line[2]))
address, code, _ = next(line for line in lines[first + 1 :] if re.search(pattern, line[2]))
at, size = int(address, 16) - int(start, 16) + int(offset, 16), len(code.split())
data = bytearray(Path(path).read_bytes())
data[at : at + size] = b"\x90" * size
Path(path).write_bytes(data)
