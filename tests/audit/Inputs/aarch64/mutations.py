"""arm64's instructions, for ../mutants.py."""

import re

IF_ABOVE = r"b\.hi\s"
COMPARISON = r"cmp\s+\w+, #"
SALT = r"mov\s+w14,"
TICKET = r"(add|sub|mov)\s+x15,"
# No target is computed from the adjustment of a member pointer.
UNPROVED_KINDS = (3,)
# The claims of a table, and of a pointer that arrives in memory.
GIVES_TRUST = r"orr\s+xzr, \w+, xzr, lsl #[23]"

NOP = 0xD503201F
PAGE = 4096


def encode(word):
    return word.to_bytes(4, "little")


def parse(digits):
    return encode(int(digits, 16))


def field(step, first, count):
    return int.from_bytes(step.code, "little") >> first & (1 << count) - 1


def with_fields(step, *fields):
    word = field(step, 0, 32)
    for first, count, number in fields:
        mask = (1 << count) - 1 << first
        word = word & ~mask | number << first & mask
    return encode(word)


def removed(_step):
    return encode(NOP)


def inverted(step):
    return encode(field(step, 0, 32) ^ 1)


def site(before):
    """The step that takes the address of a check's site, or of its page, and that address."""
    if near := re.match(r"adr\s+x15, (\w+)", before[0].text):
        return before[0], int(near[1], 16)
    page = re.match(r"adrp?\s+x15, (\w+)", before[1].text)
    return before[1], int(page[1], 16) + field(before[0], 10, 12)


def moved(step, distance):
    is_page = step.text.startswith("adrp")
    number = field(step, 5, 19) << 2 | field(step, 29, 2)
    number += -(-distance // PAGE) if is_page else distance
    return with_fields(step, (29, 2, number), (5, 19, number >> 2))


def raised(comparison):
    """The next few bytes may be zeros, which name the first case."""
    return with_fields(comparison, (10, 12, field(comparison, 10, 12) + 8))


def widened(mask):
    return with_fields(mask, (10, 6, 30))


def is_mask(step, after):
    return re.match(r"and\s.*#", step.text) and re.match(r"ldr\s.*lsl #3", after[-1].text)


def reads_jump_table(step, after):
    is_entry = re.match(r"ldr(b|h|sw)\s+\w+, \[\w+, x", step.text)
    return is_entry and after[1:] and after[1].text.startswith("br\t")
