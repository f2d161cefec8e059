#!/usr/bin/env python3
"""Prints docs/security.md with a fresh table: each row's test, built and run with each defence.

With PROCESSOR=aarch64 the page is docs/arm64.md. Run it through scripts/on-arm64 then.
The last column needs two sysroots: a hardened one, and a plain one for its controls.
"""

import argparse
import enum
import functools
import os
import platform
import re
import resource
import signal
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TESTS = ROOT / "tests"
PROCESSOR = os.environ.get("PROCESSOR") or platform.machine()
IS_ARM64 = PROCESSOR == "aarch64"
PAGE = ROOT / ("docs/arm64.md" if IS_ARM64 else "docs/security.md")
BEGIN = "<!-- `make security-table` writes from here -->\n"
END = "<!-- to here -->\n"

LLVM = subprocess.check_output(ROOT / "scripts/llvm", text=True).strip()
NATIVE_PATH = f"{ROOT / 'build/bin'}:{LLVM}/bin:{os.defpath}"
CROSS_PATH = "" if platform.machine() == PROCESSOR else f"{TESTS / 'Inputs/cross'}:"
CLANG = "clang"
HAUBERK = "hauberk-cc"
COMMON_FLAGS = [
    *("-O2", "-fuse-ld=lld", "-Wl,--threads=1", "-D_GNU_SOURCE=1", "-DFOR_TABLE"),
    *(f"-I{TESTS / folder / 'Inputs'}" for folder in (".", "cookies", "pointers", "guards")),
]
# Hauberk's presets hold it, and nothing keeps a peer from having it too.
FULL_RELRO = "-Wl,-z,relro,-z,now"

# The tests use glibc's names for the members of a jmp_buf and a sigset_t.
MUSL_NAMES = ("-D__jmpbuf=__jb", "-D__val=__bits")

TRIALS = 3
TRIALS_WITH_LUCK = 7
HANG_SECONDS = 120


class TableError(Exception):
    """No honest cell can be written."""


class Outcome(enum.StrEnum):
    DIVERTED = "**diverted**"
    STOPPED = "stopped"
    FAULT = "fault"
    MISSED = "missed"


@dataclass(frozen=True)
class Defence:
    title: str
    command: tuple[str, ...]
    # How it raises the alarm: signals, each with what it prints first.
    alarms: tuple[tuple[signal.Signals, bytes], ...] = ()
    # Whether its tags are so short that one run may fit by chance.
    has_luck: bool = False
    sysroot: Path | None = None


CANARY = (signal.SIGABRT, b"stack smashing detected")
REPORT = (signal.SIGABRT, b"hauberk: corrupt")
TRAP = (signal.SIGTRAP if IS_ARM64 else signal.SIGILL, b"")

CONTROL = Defence("Control", (CLANG, "-fno-stack-protector", "-Wl,-z,norelro"))
BRANCH_PROTECTION = Defence(
    "`-mbranch-protection=standard`",
    (CLANG, FULL_RELRO, "-mbranch-protection=standard"),
    has_luck=True,
)
DEFAULT = Defence("`default`", (HAUBERK, "-fhauberk=default"), (REPORT, CANARY))
DEFENCES = (
    Defence("Stack protector", (CLANG, FULL_RELRO, "-fstack-protector-all"), (CANARY,)),
    Defence("SafeStack", (CLANG, FULL_RELRO, "-fsanitize=safe-stack")),
    Defence(
        "Clang CFI", (CLANG, FULL_RELRO, "-flto", "-fvisibility=hidden", "-fsanitize=cfi"), (TRAP,)
    ),
    *([BRANCH_PROTECTION] if IS_ARM64 else []),
    Defence("`light`", (HAUBERK, "-fhauberk=light"), (REPORT, CANARY), has_luck=IS_ARM64),
    DEFAULT,
    Defence("`max`", (HAUBERK, "-fhauberk=max"), (REPORT, CANARY)),
)


@dataclass(frozen=True)
class Row:
    """An entry of rows.toml, which explains the fields."""

    title: str
    test: str
    case: str = "only"
    flags: Sequence[str] = ()
    unhardened: str | None = None
    only_glibc: bool = False


@functools.cache
def compile_once(folder: Path, *command: str) -> str:
    """Returns the file that the command makes. Rows that share a program share its builds."""
    output = str(Path(tempfile.mkdtemp(dir=folder)) / "output")
    result = subprocess.run([*command, *COMMON_FLAGS, "-o", output], capture_output=True, text=True)
    if result.returncode != 0:
        raise TableError(f"{' '.join(command)} failed:\n{result.stderr}")
    return output


def build(row: Row, defence: Defence, folder: Path) -> str:
    arguments = [*row.flags, str(TESTS / row.test)]
    if row.test.endswith(".cpp"):
        arguments += ["-std=c++20", "-lc++" if defence.sysroot else "-lstdc++"]
    if row.unhardened:
        arguments.append(compile_once(folder, CLANG, "-c", str(TESTS / row.unhardened)))
    if root := defence.sysroot:
        arguments += [f"--target={PROCESSOR}-linux-musl", f"--sysroot={root}"]
        arguments += [f"-Wl,--dynamic-linker={root}/lib/ld-musl-{PROCESSOR}.so.1"]
        arguments += [f"-Wl,-rpath,{root}/usr/lib", *MUSL_NAMES]
    return compile_once(folder, *defence.command, *arguments)


def run(program: str, row: Row, defence: Defence, *, corrupt: bool) -> Outcome:
    for_emulator = {name: value for name, value in os.environ.items() if name.startswith("QEMU_")}
    result = subprocess.run(
        [program, row.case],
        env=for_emulator | ({} if corrupt else {"UNCORRUPTED": "1"}),
        capture_output=True,
        timeout=HANG_SECONDS,
    )
    if b"diverted" in result.stdout:
        return Outcome.DIVERTED
    if any(result.returncode == -end and text in result.stderr for end, text in defence.alarms):
        return Outcome.STOPPED
    if re.sub(rb"qemu: uncaught target signal .*\n", b"", result.stderr):
        raise TableError(f"{row.test}, {defence.title}: {result.stderr.decode(errors='replace')}")
    return Outcome.FAULT if result.returncode < 0 else Outcome.MISSED


def cell(row: Row, defence: Defence, folder: Path) -> str:
    program = build(row, defence, folder)
    match run(program, row, defence, corrupt=False):
        case Outcome.STOPPED:
            return "false alarm"
        case Outcome.FAULT:
            return "broken"
        case Outcome.DIVERTED:
            raise TableError(f"{row.test}, {defence.title}: diverted with no corruption")

    trials = TRIALS_WITH_LUCK if defence.has_luck else TRIALS
    seen = Counter(run(program, row, defence, corrupt=True) for _ in range(trials))
    usual, times = seen.most_common(1)[0]
    if times == trials or (defence.has_luck and times > trials / 2):
        return usual
    counts = ", ".join(f"{count} {outcome}" for outcome, count in seen.items())
    raise TableError(f"{row.test}, {defence.title}: the runs disagree: {counts}")


def line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |\n"


def cells(row: Row, control: Defence, defences: Sequence[Defence], folder: Path) -> list[str]:
    if control.sysroot and row.only_glibc:
        return ["not in musl"]
    if (outcome := cell(row, control, folder)) != Outcome.DIVERTED:
        raise TableError(f"{row.test}: the control must be diverted, but is: {outcome}")
    return [cell(row, defence, folder) for defence in defences]


def table(rows_file: Path, sysroots: Sequence[Path], folder: Path) -> Iterator[str]:
    # Each control with the defences that it serves.
    parts: list[tuple[Defence, Sequence[Defence]]] = [(CONTROL, DEFENCES)]
    if sysroots:
        hardened, plain = (root.resolve() for root in sysroots)
        # The driver knows a sysroot's flags. The cross wrappers would add glibc's libraries.
        driver = str(ROOT / "build/bin" / HAUBERK)
        command = (driver, "-fhauberk=none", *CONTROL.command[1:])
        whole = Defence("`default`, on the sysroot", (driver,), DEFAULT.alarms, sysroot=hardened)
        parts.append((replace(CONTROL, command=command, sysroot=plain), [whole]))
    titles = [defence.title for _, defences in parts for defence in defences]
    yield line("Corruption", *titles)
    yield "|---" * (1 + len(titles)) + "|\n"
    for group, entries in tomllib.loads(rows_file.read_text()).items():
        yield line(f"*{group}*")
        for row in (Row(**entry) for entry in entries):
            texts = (text for part in parts for text in cells(row, *part, folder))
            yield line(f"[{row.title}](../tests/{row.test})", *texts)


def fresh_page(rows_file: Path, sysroots: Sequence[Path]) -> str:
    before, _, rest = PAGE.read_text().partition(BEGIN)
    _, found, after = rest.partition(END)
    if not found:
        raise TableError(f"{PAGE} needs these lines around the table:\n{BEGIN}{END}")
    # The system's folder for temporary files may forbid running programs.
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
        lines = "".join(table(rows_file, sysroots, Path(folder)))
    return f"{before}{BEGIN}\n{lines}\n{END}{after}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="replace the page instead")
    parser.add_argument("--rows", type=Path, default=TESTS / "security/Inputs/rows.toml")
    parser.add_argument("--sysroots", type=Path, nargs=2, default=(), metavar=("HARDENED", "PLAIN"))
    options = parser.parse_args()

    os.environ.pop("HAUBERK_FLAGS", None)
    os.environ.update(PATH=CROSS_PATH + NATIVE_PATH, NATIVE_PATH=NATIVE_PATH, PROCESSOR=PROCESSOR)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        page = fresh_page(options.rows, options.sysroots)
    except (TableError, OSError, subprocess.TimeoutExpired) as error:
        sys.exit(f"{parser.prog}: {error}")
    if options.write:
        PAGE.write_text(page)
    else:
        print(page, end="")


if __name__ == "__main__":
    main()
