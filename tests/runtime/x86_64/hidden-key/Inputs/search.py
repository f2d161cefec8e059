"""Runs a command until it stops itself, and says what its readable memory tells of a hidden key.

Usage: search.py COMMAND...

It prints "key", "address" or "text" for each that it finds outside the key's own page, or else
"nothing". The last is the address in hexadecimal.
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

PAGE = 4096
PLACES = range(0x6000_0000_0000, 0x7000_0000_0000)
PLACE_SHIFT = 44


def word(value):
    return value.to_bytes(8, "little")


def readable(process):
    for line in Path(f"/proc/{process}/maps").read_text().splitlines():
        addresses, access, *_, last = line.split()
        start, end = (int(part, 16) for part in addresses.split("-"))
        if access[0] == "r" and not last.startswith(("[vvar", "[vsyscall")):
            yield start, end, (access, end - start, last) == ("r--p", PAGE, "0") and start in PLACES


def read(memory, start, end):
    """Since glibc 2.42 a thread's stack starts with a guard, which the list does not show."""
    try:
        return os.pread(memory, end - start, start)
    except OSError:
        return os.pread(memory, end - start - PAGE, start + PAGE)


def search(process):
    mappings = list(readable(process))
    (page,) = (start for start, _, is_hidden in mappings if is_hidden)
    memory = os.open(f"/proc/{process}/mem", os.O_RDONLY)
    secret = os.pread(memory, 16, page)
    # Any pointer into the page or to its end, and the form that the routines compare.
    pointers = [word(page + offset)[1:] for offset in range(0, PAGE + 1, 256)]
    rotated = word(page % (1 << PLACE_SHIFT) << (64 - PLACE_SHIFT))[4:]
    wanted = {
        "key": [secret[:7], secret[8:15]],
        "address": [*pointers, word(page >> PLACE_SHIFT | 0xAD3 << 20)[:4] + rotated],
        "text": [b"%x" % page],
    }
    rest = [read(memory, start, end) for start, end, _ in mappings if start != page]
    return [name for name, forms in wanted.items() if any(f in it for f in forms for it in rest)]


child = subprocess.Popen(sys.argv[1:])
if not os.WIFSTOPPED(os.waitpid(child.pid, os.WUNTRACED)[1]):
    sys.exit("the command did not stop itself")
try:
    print(*search(child.pid) or ["nothing"])
finally:
    child.send_signal(signal.SIGKILL)
