#!/usr/bin/env python3
"""Usage: undo-references.py FILE

Breaks a file that was signed in the compact format, for a control: each instruction that was made
to take an address in the stubs takes its old one again. Only those changes are four bytes long.
"""

import re
import struct
import subprocess
import sys
from pathlib import Path

RANGE = struct.Struct("<QQ")
DISTANCE_SIZE = 4

path = Path(sys.argv[1])
sections = subprocess.check_output(["readelf", "--sections", "--wide", path], text=True)
place = re.search(r"\.hauberk\.original +\w+ +\w+ (\w+) (\w+)", sections)
at, size = (int(field, 16) for field in place.groups())
data = bytearray(path.read_bytes())
record = data[at : at + size]
while record:
    start, end = RANGE.unpack_from(record)
    old, record = record[RANGE.size :][: end - start], record[RANGE.size + end - start :]
    if len(old) == DISTANCE_SIZE:
        data[start:end] = old
path.write_bytes(data)
