"""What the tests need of the machine, and what becomes of a test if that is missing.

A test names its needs in `REQUIRES:` and `%if`. One that needs protection keys is left to a guest.
For any other missing need the test fails, unless the need is excused.

$PROCESSOR chooses the processor. A folder that is named after one needs it. A test that the
emulator cannot run has `REQUIRES: !qemu-user`.

$LIBC chooses the C library: glibc, Debian's musl, or the hardened musl of a `sysroot`, which has
both of those features. With LINK=static, each program for musl is static.
"""

import ctypes
import os
import platform
import re
import subprocess
from pathlib import Path

import lit.formats
import lit.Test

KERNEL = tuple(int(part) for part in re.findall(r"\d+", platform.release())[:2])
PR_GET_MDWE = 66
PROCESSORS = {"x86_64", "aarch64"}
PROCESSOR = os.environ.get("PROCESSOR") or platform.machine()
CROSS = platform.machine() != PROCESSOR
LIBC = os.environ.get("LIBC") or "glibc"
LIBCS = {"glibc": {"glibc"}, "musl": {"musl"}, "sysroot": {"musl", "sysroot"}}
STATIC = LIBC != "glibc" and os.environ.get("LINK") == "static"
INPUTS = Path(__file__).resolve().parent
SYSROOT = INPUTS.parent.parent / "build" / f"sysroot-{PROCESSOR}"
X86_EXTENSIONS = {"avx", "avx2", "avx512f", "vaes", "fsgsbase"}
ARM_EXTENSIONS = {
    "pauth": ("AT_HWCAP", 31),
    "sve": ("AT_HWCAP", 22),
    "bti": ("AT_HWCAP2", 17),
    "gcs": ("AT_HWCAP", 32),
}
CHOICES = PROCESSORS | X86_EXTENSIONS | set(ARM_EXTENSIONS) | set(LIBCS) | {"qemu-user", "static"}
IN_A_GUEST = {"ospke", "signal-stacks"}
HIDE_PROC = "--mount mount -t tmpfs none /proc"
AS_NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups" if os.geteuid() == 0 else ""
PROBES = {
    "root": "[ $(id -u) = 0 ]",
    "emulated": "grep -q 'QEMU TCG' /proc/cpuinfo",
    "go": "command -v go",
    "perf": "perf stat -e cpu-clock:u true",
    "mount-namespaces": f"unshare {HIDE_PROC}",
    "user-namespaces": f"unshare --map-root-user {HIDE_PROC}",
    "unprivileged-namespaces": f"{AS_NOBODY} unshare --map-root-user --mount true",
}


def words_of(variable):
    return set(os.environ.get(variable, "").split())


def extensions():
    if PROCESSOR == "x86_64":
        return set(Path("/proc/cpuinfo").read_text().split()) & (X86_EXTENSIONS | {"ospke"})
    # The emulator's /proc is the host's, so this asks a program. glibc itself can be run.
    libc = "/usr/aarch64-linux-gnu/lib/libc.so.6" if CROSS else "/lib/aarch64-linux-gnu/libc.so.6"
    show = {"QEMU_SET_ENV": "LD_SHOW_AUXV=1"} if CROSS else {"LD_SHOW_AUXV": "1"}
    shown = subprocess.check_output([libc], env=os.environ | show, text=True)
    words = dict(re.findall(r"(AT_HWCAP2?): *(\w+)", shown))
    return {name for name, (word, bit) in ARM_EXTENSIONS.items() if int(words[word], 16) >> bit & 1}


def features():
    """$WITHOUT names features to do without."""
    found = {PROCESSOR} | extensions() | ({"qemu-user"} if CROSS else set())
    found |= LIBCS[LIBC] | ({"static"} if STATIC else set())
    for name, command in PROBES.items():
        if subprocess.run(command, shell=True, capture_output=True).returncode == 0:
            found.add(name)
    if ctypes.CDLL(None).prctl(PR_GET_MDWE, 0, 0, 0, 0) >= 0:
        found.add("mdwe")
    if os.environ.get("THOROUGH"):
        found.add("thorough")
    found -= words_of("WITHOUT")
    if found & {"mount-namespaces", "user-namespaces"}:
        found.add("namespaces")
    unfiltered = "Seccomp:\t0" in Path("/proc/self/status").read_text()
    if KERNEL >= (6, 12) and unfiltered and "ospke" in found:
        found.add("signal-stacks")
    return found


def excused():
    """In CI, only a choice of tier or processor excuses a need, or else $MAY_SKIP."""
    needs = CHOICES | {"thorough", "emulated"} | words_of("MAY_SKIP")
    needs |= IN_A_GUEST if PROCESSOR != "x86_64" else set()
    if not os.environ.get("CI"):
        needs |= {"root", "mount-namespaces"} if os.geteuid() != 0 else set()
        needs |= {"mdwe"} if KERNEL < (6, 3) else set()
    return needs


def unmet(needs, available):
    """Only a choice of processor can be unwanted, as in `!pauth`."""
    unwanted = {need[1:] for need in needs if need.startswith("!")} & CHOICES
    return ({need.lstrip("!") for need in needs} - unwanted - available) | (unwanted & available)


def use_musl(config):
    """Under their usual names, the compilers then build for musl."""
    # Debian's musl comes without the kernel's headers, and glibc's must stay out of sight.
    headers = Path(config.test_exec_root) / "kernel-headers"
    headers.mkdir(parents=True, exist_ok=True)
    triple = f"{PROCESSOR}-linux-gnu"
    for name in "linux", "asm", "asm-generic", "valgrind":
        tops = f"/usr/{triple}/include", f"/usr/include/{triple}", "/usr/include"
        found = [Path(top, name) for top in tops if Path(top, name).exists()]
        if found and not (headers / name).exists():
            (headers / name).symlink_to(found[0])
    config.environment.pop("LD_LIBRARY_PATH", None)
    config.environment |= {
        "PATH": f"{INPUTS / 'musl'}:{config.environment['PATH']}",
        "KERNEL_HEADERS": str(headers),
        "LINK": "static" if STATIC else "",
        "SYSROOT": str(SYSROOT) if LIBC == "sysroot" else "",
    }


def is_out_of_reach(source, text):
    """Debian's musl has no C++ library, and fails the audit of a static program.

    Such a program also loads no library.
    """
    is_cxx = source.suffix == ".cpp" or re.search(r"(hauberk-c|clang|g)\+\+|RUN:.*\.cpp", text)
    loads = re.search(r"-shared|dlopen|dlsym|hosted|HOSTED|preloaded|LD_PRELOAD", text)
    audits = STATIC and "hauberk audit" in text
    return (LIBC == "musl" and (is_cxx or audits)) or (STATIC and loads)


class Format(lit.formats.ShTest):
    def __init__(self):
        super().__init__()
        # The tests are written for bash. LLVM 23 refuses that as an argument.
        self.execute_external = True

    def execute(self, test, lit_config):
        source = Path(test.getSourcePath())
        text = source.read_text(errors="replace")
        lines = re.findall(r"REQUIRES:(.*)|%if (.*?)%\{", text)
        needs = set(re.findall(r"!?[\w-]+", " ".join(map("".join, lines))))
        folder_needs = test.config.needs | (PROCESSORS & set(test.path_in_suite))
        folder_lacks = unmet(folder_needs, test.config.available_features)
        if folder_lacks & (PROCESSORS | set(LIBCS) | {"qemu-user"}) or is_out_of_reach(
            source, text
        ):
            return lit.Test.Result(lit.Test.UNSUPPORTED)
        missing = unmet(needs, test.config.available_features) | folder_lacks
        unexpected = missing - excused()
        queue = PROCESSOR == "x86_64" and os.environ.get("FOR_GUEST")
        if missing & IN_A_GUEST and queue:
            with open(queue, "a") as file:
                print(source, file=file)
            unexpected -= IN_A_GUEST
        if unexpected:
            names = " ".join(sorted(unexpected))
            remedy = f"provide that, or set MAY_SKIP='{names}' to go without"
            return lit.Test.Result(lit.Test.FAIL, f"This machine lacks {names}; {remedy}.\n")
        if folder_lacks:
            return lit.Test.Result(lit.Test.UNSUPPORTED)
        result = super().execute(test, lit_config)
        if result.code == lit.Test.UNSUPPORTED and not missing:
            return lit.Test.Result(
                lit.Test.FAIL, "The test was skipped, though nothing is missing.\n"
            )
        return result
