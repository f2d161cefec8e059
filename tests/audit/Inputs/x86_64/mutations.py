"""x86-64's instructions, for ../mutants.py."""

import re

IF_ABOVE = r"ja "
COMPARISON = r"cmp +\$"
SALT = r"mov +\$\w+,%r10d"
TICKET = r"(lea|mov) .*,%r11"
UNPROVED_KINDS = ()
# The claims of a table, and of a pointer that arrives in memory.
GIVES_TRUST = r"nopq +0x[23]\("

parse = bytes.fromhex


def removed(step):
    return b"\x90" * len(step.code)


def inverted(step):
    at = int(step.code[0] == 0x0F)
    return step.code[:at] + bytes([step.code[at] ^ 1]) + step.code[at + 1 :]


def with_number(step, change):
    """The number is the last part of each instruction that this is asked of."""
    size = 4 if len(step.code) > 4 else 1
    number = change(int.from_bytes(step.code[-size:], "little")) % (1 << 8 * size)
    return step.code[:-size] + number.to_bytes(size, "little")


def site(before):
    """The step that takes the address of a check's site, and that address."""
    return before[0], int(re.search(r"# (\w+)", before[0].text)[1], 16)


def moved(step, distance):
    return with_number(step, lambda it: it + distance)


def raised(comparison):
    """The next word may be a null, which leads nowhere."""
    return moved(comparison, 2)


def widened(mask):
    return with_number(mask, lambda _: -1)


def is_mask(step, after):
    return re.match(r"and +\$", step.text) and re.match(r"mov.*,8\),", after[:2][-1].text)


def reads_jump_table(step, _after):
    return re.match(r"movslq.*,4\),|jmp +\*0x\w+\(,", step.text)
