#!/usr/bin/env python3
"""Usage: spoil-steps.py FILE CHECK PATTERN

Makes mutants of an arm64 file that has many copies of each function, named NAME_0, NAME_1 and so
on. A *step* is an instruction that matches the pattern, or the conditional branch after a
comparison that does. Each step is removed from one copy, and each branch is inverted in another.
The audit must then fault exactly the copies that were changed.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

NOP = 0xD503201F
path, check, pattern = sys.argv[1:]


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def mutations(body):
    """Each is a description, the address of an instruction, and its new word."""
    has_compared = False
    lines = re.findall(r"^ *(\w+):\t(\w+) \t(.*)$", body, re.MULTILINE)
    following = [it[2] for it in lines[1:]] + [""]
    for (address, digits, text), after in zip(lines, following, strict=True):
        is_branch = re.match(r"b\.|cbn?z", text)
        is_step = re.search(pattern, text) or (has_compared and text.startswith("b."))
        if re.match(r"cmp|subs|bl", text):
            has_compared = bool(is_step)
        # Without a branch around it, the report is always made, which lets nothing through.
        if is_step and not (is_branch and "fail" in after):
            yield f"without {text}", int(address, 16), NOP
        if is_step and is_branch:
            opposite = 1 if text.startswith("b.") else 1 << 24
            yield f"with the opposite of {text}", int(address, 16), int(digits, 16) ^ opposite


copies = defaultdict(list)
headings = r"^(\w+) <((\w+)_\d+)> \(File Offset: (\w+)\):\n(.*?)\n\n"
for start, name, kind, offset, body in re.findall(
    headings, run("objdump", "-dF", path), re.MULTILINE | re.DOTALL
):
    copies[kind].append((name, int(offset, 16) - int(start, 16), list(mutations(body))))

data, changed = bytearray(Path(path).read_bytes()), {}
for kind, each in copies.items():
    count = len(each[0][2])
    assert 0 < count < len(each), f"{kind} has {count} mutants, and {len(each)} copies"
    for number, (name, bias, found) in enumerate(each[:count]):
        changed[name], address, word = found[number]
        data[address + bias : address + bias + 4] = word.to_bytes(4, "little")
Path("mutants").write_bytes(data)

report = json.loads(run("hauberk", "audit", "--checks", check, "--format", "json", "mutants"))
findings = report["files"][0]["checks"][check]["findings"]
faulted = {it["function"]["name"]: it["id"] for it in findings if it["level"] == "error"}
for name in sorted(changed.keys() | faulted.keys()):
    print(name, changed.get(name, "UNCHANGED"), "->", faulted.get(name, "PASSES"))
sys.exit(not changed or changed.keys() != faulted.keys())
