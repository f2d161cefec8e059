"""With the protection keys taken, any processor hides the key."""

config.needs = {"fsgsbase", "!sysroot"}
START = (
    "rm -rf %t && split-file %s %t && cd %t && "
    "clang -shared -nostdlib -Wl,-z,initfirst %inputs/take-keys.c -o take-keys.so && "
    "export LD_PRELOAD=%t/take-keys.so"
)
config.substitutions[:0] = [("%start", START), ("%search", "python3 %S/Inputs/search.py")]
