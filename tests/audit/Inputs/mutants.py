#!/usr/bin/env python3
"""Usage: mutants.py FILE LEAST

Makes copies of a hardened file, in each of which one check of `pointers` is removed or weakened.
Fails unless there are at least LEAST, the file passes the audit, and each copy fails it in the
function that was changed. It knows the checks from objdump's listing, and not from the audit.
"""

import functools
import json
import os
import re
import runpy
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

ANSWERING = r"(?:call|bl)\s.*<__hauberk_(accept|label|recheck\w*)>"
FOREIGN = 1 << 16
TYPE_BITS, KINDS = 13, 0b111
# Knows the instructions of a check, and how to change them.
CODE = Path(__file__).parent / os.environ["PROCESSOR"] / "mutations.py"
code = SimpleNamespace(**runpy.run_path(CODE))


class Step(NamedTuple):
    address: int
    offset: int
    code: bytes
    text: str


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def audit(path):
    command = ["hauberk", "audit", "--checks", "pointers", "--functions", "--format", "json"]
    return json.loads(run(*command, path))["files"]


def functions(path):
    listing = run("objdump", "-dF", "--insn-width=16", path)
    pattern = r"^(\w+) <.*File Offset: (\w+)\):\n((?:.+\n)*)"
    for start, offset, body in re.findall(pattern, listing, re.MULTILINE):
        shift = int(offset, 16) - int(start, 16)
        lines = re.findall(r"^ *(\w+):\t([^\t\n]+)\t(.*)$", body, re.MULTILINE)
        places = [(int(at, 16), code.parse(digits), text) for at, digits, text in lines]
        yield int(start, 16), [Step(at, at + shift, *rest) for at, *rest in places]


@functools.cache
def section(path, name):
    """Its address, and its offset in the file."""
    found = re.search(rf" \{name} +\w+ +(\w+) +\w+ +(\w+)", run("objdump", "-h", path))
    return int(found[1], 16), int(found[2], 16)


def site_of(before, path):
    """The first half of a check's site. `before` goes back from the call."""
    _, site = code.site(before)
    address, offset = section(path, ".rodata")
    offset += site - address
    return Step(site, offset, Path(path).read_bytes()[offset : offset + 4], "site")


def checks(call, before, has_foreign_sites, path):
    (step, _), site = code.site(before), site_of(before, path)
    number = int.from_bytes(site.code, "little")
    if number >> TYPE_BITS & KINDS not in code.UNPROVED_KINDS:
        yield "no check", call, code.removed(call)
    yield "no site", step, code.removed(step)
    distance = section(path, ".data")[0] - site.address
    yield "site in writable memory", step, code.moved(step, distance)
    if not has_foreign_sites:
        yield "foreign site", site, (number | FOREIGN).to_bytes(len(site.code), "little")


def mutants(steps, has_foreign_sites, path):
    for at, step in enumerate(steps):
        before, after = steps[max(at - 8, 0) : at][::-1], steps[at + 1 : at + 4]
        if routine := re.match(ANSWERING, step.text):
            yield f"no {routine[1]}", step, code.removed(step)
        if re.match(code.GIVES_TRUST, step.text):
            yield "no claim", step, code.removed(step)
        elif "<__hauberk_check>" in step.text:
            yield from checks(step, before, has_foreign_sites, path)
        elif "<__hauberk_recheck" in step.text:
            for kind, pattern in ("no salt", code.SALT), ("no ticket", code.TICKET):
                setter = next(it for it in before if re.match(pattern, it.text))
                yield kind, setter, code.removed(setter)
        elif code.is_mask(step, after):
            yield "no mask", step, code.removed(step)
            yield "wide mask", step, code.widened(step)
        elif code.reads_jump_table(step, after):
            yield from bounds(before)


def bounds(before):
    """A second comparison makes the first one needless, so only a lone one counts."""
    branches = [at for at, step in enumerate(before[:-1]) if re.match(code.IF_ABOVE, step.text)]
    if len(branches) == 1 and re.match(code.COMPARISON, before[branches[0] + 1].text):
        branch, comparison = before[branches[0] : branches[0] + 2]
        yield "no bound", branch, code.removed(branch)
        yield "bound inverted", branch, code.inverted(branch)
        yield "no comparison", comparison, code.removed(comparison)
        yield "bound too high", comparison, code.raised(comparison)


def addresses(report, is_wanted):
    findings = report["checks"]["pointers"]["findings"]
    return {it["function"]["address"] for it in findings if it["function"] and is_wanted(it)}


def main(path, least):
    (original,) = audit(path)
    if addresses(original, lambda it: it["level"] != "note"):
        sys.exit(f"{path} itself fails the audit")
    hardened = {it["address"] for it in original["functions"] if it["owner"] == "hauberk"}
    foreign = addresses(original, lambda it: it["id"] == "foreign-sites")
    data, made = Path(path).read_bytes(), {}
    with tempfile.TemporaryDirectory() as folder:
        for start, steps in functions(path):
            if start not in hardened:
                continue
            for kind, step, new in mutants(steps, start in foreign, path):
                copy = Path(folder, str(len(made)))
                copy.write_bytes(data[: step.offset] + new + data[step.offset + len(new) :])
                made[str(copy)] = start, kind, step
        for report in audit(folder):
            start, kind, step = made[report["path"]]
            if start in addresses(report, lambda it: it["level"] == "error"):
                made[report["path"]] = None, kind, step
    survivors = [(kind, step) for start, kind, step in made.values() if start]
    for kind, step in survivors:
        print(f"survived: {kind}, at offset {step.offset:#x}: {step.text}")
    kinds = Counter(kind for _, kind, _ in made.values())
    print(f"{len(made) - len(survivors)} of {len(made)} mutants fail the audit: {dict(kinds)}")
    sys.exit(bool(survivors) or len(made) < int(least))


main(*sys.argv[1:])
