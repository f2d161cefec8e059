#!/usr/bin/env python3
"""Usage: graph.py < ROWS > FILE.s

Writes a type graph by hand. Each line is `KIND SOURCES... -> TARGETS...`, or `checks COUNT TYPE`.
A node is a number, or the name that it is the hash of.
"""

import sys

KINDS = [
    "padding",
    "defines",
    "uses",
    "watches",
    "shares",
    "makes",
    "receives",
    "reaches",
    "points-to",
    "declares",
    "underlies",
    "extended-by",
    "moves",
    "is-handed",
]


def node(name: str) -> int:
    if name.isdigit():
        return int(name)
    value = 0x811C9DC5
    for byte in name.encode():
        value = (value ^ byte) * 0x01000193 % 2**32
    return value


print('.section .note.GNU-stack, "", @progbits')
for kind, *words in filter(None, map(str.split, sys.stdin)):
    if kind == "checks":
        count, name = words
        print(f'.section .rodata\n1: .asciz "{name}"\n.section .hauberk.checks, "aR"\n.balign 4')
        print(f".long 1b - ., 1b - ., {node(name)}, {count}")
    else:
        arrow = words.index("->")
        sources, targets = words[:arrow], words[arrow + 1 :]
        head = KINDS.index(kind) << 28 | len(sources) << 14 | len(targets)
        print('.section hauberk_types, "aR"\n.balign 4')
        print(".long", ", ".join(map(str, [head, *map(node, sources + targets)])))
