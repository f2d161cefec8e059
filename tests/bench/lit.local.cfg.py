"""Shorthands for the tests of `hauberk bench` and the corpus runner."""

from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
RUNNER = ROOT / "target" / "release" / "hauberk-corpus"
OWN_CACHE = "env XDG_CACHE_HOME=%t/cache"

config.substitutions += [
    # Empties the test's folder, and with it the cache, and enters it.
    ("%{fresh}", "rm -rf %t && mkdir %t && cd %t"),
    ("%{bench}", f"{OWN_CACHE} hauberk bench"),
    ("%{corpus}", f"{OWN_CACHE} {RUNNER} --prefix {ROOT / 'build'}"),
    ("%{cost}", str(HERE / "Inputs" / "cost")),
    ("%{exits}", str(HERE / "Inputs" / "exits")),
    ("%{gone}", str(HERE / "Inputs" / "gone")),
]

# These test the machine's own tools.
config.needs = {"!qemu-user"}
