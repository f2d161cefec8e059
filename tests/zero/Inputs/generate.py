"""Writes small random C programs that may read unwritten bytes, but have no other fault.

Most are nearly safe, so that the analysis has something to prove. The last byte of a buffer is
never written with anything but zero, so that every string ends within its buffer.
"""

import random
from dataclasses import dataclass

PRELUDE = """\
#include "dirty.h"
static volatile int inputs[4];
static char *volatile kept, spare[24];
void elsewhere(const void *data, size_t size);
"""

MAIN = """
int main(int argc, char **argv) {
  static const int rounds[][4] = {{0,0,0,0}, {1,3,0,7}, {6,1,7,2}, {7,7,1,0}, {3,0,4,4}, {2,5,5,1}};
  for (unsigned n = 0; n < sizeof programs / sizeof *programs; n++) {
    for (int round = 0; round < 6; round++) {
      for (int i = 0; i < 4; i++) inputs[i] = rounds[round][i];
      printf("\\n<seed %u>", FIRST + n);
      dirty(argv[1][0]);
      programs[n]();
    }
  }
}
"""

ELSEWHERE = """\
#include <stdio.h>
void elsewhere(const void *data, size_t size) { fwrite(data, 1, size, stdout); }
"""

SCALARS = ["char", "short", "int", "long", "double", "long double"]


@dataclass
class Buffer:
    """`size` is the least that it has; `exact` is C for all that it has."""

    at: str
    size: int
    exact: str


class Program:
    """One program. Its numbers a, b, c and d lie from 0 to 7."""

    def __init__(self, seed, reads_steer):
        self.random = random.Random(seed)
        self.seed = seed
        self.reads_steer = reads_steer
        self.top = []
        self.names = 0
        self.helpers = []

    def name(self, stem):
        self.names += 1
        return f"{stem}{self.seed}_{self.names}"

    def pick(self, *choices):
        return self.random.choice(choices)

    def number(self):
        return self.pick("a", "a", "a", "b", "b", "c")

    def condition(self):
        return self.pick("d & 1", "d > 2", "a", "a > b", "b < 4", "c == 0")

    def span(self, buffer):
        """An offset and a length that leave the last byte alone."""
        room = buffer.size - 1
        length = self.pick(self.number(), self.number(), f"{self.number()} + 1", 1, 4, 8, room)
        if length == room:
            return 0, self.pick(room, f"{buffer.exact} - 1")
        return self.pick(0, 0, 0, 0, 1, 4, 8, self.number()), length

    def loop(self, length, body):
        return self.pick(
            f"for (int i = 0; i < {length}; i++) {{ {body} }}",
            f"for (size_t i = 0; i < (size_t)({length}); i++) {{ {body} }}",
            f"for (int i = 0; i < {length}; i++) {{ if (i == d) break; {body} }}",
            f"for (int i = 0; i < {length}; i++) {{ {body} if (i == d) break; }}",
            f"for (int i = 0; i < {length}; i++) {{ if (i == d) continue; {body} }}",
            f"for (int i = 0; i < {length}; i += 2) {{ {body} }}",
            f"for (int i = {length}; i-- > 0;) {{ {body} }}",
            f"{{ int i = 0; if ({length}) do {{ {body} }} while (++i < {length}); }}",
        )

    def write(self, buffers):
        buffer = self.random.choice(buffers)
        offset, length = self.span(buffer)
        to = f"({buffer.at} + {offset})"
        other = self.random.choice(buffers).at
        return self.pick(
            f"memset({to}, 'm', {length});",
            f"memset({to}, 'm', {length});",
            f"memset({buffer.at}, 0, {buffer.exact});",
            f"{buffer.at}[{buffer.exact} - 1] = 0;",
            self.loop(length, f"{to}[i] = 'a' + i;"),
            self.loop(length, f"{to}[i] = 'a' + i;"),
            self.loop(3, f"{to}[2 * i] = 'e'; {to}[2 * i + {self.pick(0, 1, 1)}] = 'o';"),
            self.loop(2, f"for (int j = 0; j < {self.pick(3, 4)}; j++) {to}[4 * i + j] = 'n';"),
            self.loop(self.number(), f"{to}[i] = {other}[i];"),
            f"memmove({to}, {other} + {self.pick(0, 4)}, {self.pick(8, self.number())});",
            f"{buffer.at}[{self.pick(0, 3, self.number())}] = {self.pick(0, 0, 120)};",
            f'snprintf({to}, {self.pick(8, self.number())}, "%d", a * 1111);',
            f'strcpy({to}, {self.condition()} ? "text" : "");',
            f'memcpy({to}, "seven..", {self.pick(7, 8)});',
            f"memset({buffer.at}, 's', a); {buffer.at}[{self.pick('a', 'a', 'b', 'a + 1')}] = 0;",
            f"{{ char *p = {to}; for (int i = 0; i < a; i++) *p++ = 'p'; *p = 0; }}",
            f"*({self.condition()} ? {to} : {other}) = 'c';",
        )

    def read(self, buffers):
        buffer = self.random.choice(buffers)
        offset, length = self.span(buffer)
        source = f"({buffer.at} + {offset})"
        other = self.random.choice(buffers).at
        choices = [
            f"fwrite({source}, 1, {length}, stdout);",
            f"fwrite({source}, 1, {length}, stdout);",
            f"fwrite({buffer.at}, 1, {buffer.exact}, stdout);",
            f"fputs({buffer.at}, stdout);",
            f'printf("[%s]", {source});',
            f"fwrite({buffer.at}, 1, strlen({buffer.at}) + {self.pick(0, 1)}, stdout);",
            self.loop(length, f"putchar({source}[i]);"),
            self.loop(length, f"putchar({source}[i]);"),
            f"putchar({source}[0]);",
            f"putchar(*({self.condition()} ? {source} : {other}));",
            f"elsewhere({source}, {length});",
            f"kept = {source}; {self.write(buffers)} putchar(*kept);",
            f'{{ int n = snprintf({buffer.at}, {self.pick(2, buffer.size)}, "%d", b * 111); '
            f"fwrite({buffer.at}, 1, n + {self.pick(0, 1, 2)}, stdout); }}",
        ]
        if self.reads_steer:
            choices.append(f"if ({source}[0] == 0) putchar('0');")
        return self.random.choice(choices)

    def helper(self, depth):
        if self.helpers and self.random.random() < 0.3:
            return self.random.choice(self.helpers)
        buffers = [Buffer("x", 24, "24"), Buffer("y", 24, "24")][: self.pick(1, 1, 2)]
        parts = [self.statement(buffers, depth, 0.2) for _ in range(self.pick(1, 2, 3))]
        if self.random.random() < 0.5:
            early = f"if ({self.condition()}) return {self.pick(-1, -1, 0, 1, 'c')};"
            parts.insert(self.random.randrange(len(parts)), early)
        name = self.name("f")
        self.top.append(
            f"{self.pick('APART static', 'APART static', 'static', 'APART')} int {name}"
            f"(char *x, char *y, int a, int b, int c, int d) {{ {' '.join(parts)} return 0; }}"
        )
        self.helpers.append(name)
        return name

    def call(self, buffers, depth):
        callee = self.helper(depth - 1)
        if self.random.random() < 0.2:
            callee = f"({self.condition()} ? {callee} : {self.helper(depth - 1)})"
        x, y = (self.random.choice(buffers).at for _ in range(2))
        call = f"{callee}({x}, {y}, {self.pick('a, b', 'a, b', 'b, a', '4, 7')}, c, d)"
        test = self.pick("== 0", "== 0", ">= 0", "!= -1", "< 0", "")
        return self.pick(
            f"{call};",
            f"if ({call} {test}) {{ {self.read(buffers)} }}",
            f"{{ int r = {call}; {self.write(buffers)} if (r {test}) {{ {self.read(buffers)} }} }}",
        )

    def statement(self, buffers, depth, reads):
        def inner():
            return self.statement(buffers, depth - 1, reads)

        kind = self.random.random() if depth > 0 else 1
        if kind < 0.1:
            return f"if ({self.condition()}) {{ {inner()} }} else {{ {inner()} }}"
        if kind < 0.15:
            return f"if ({self.condition()}) {{ {inner()} }}"
        if kind < 0.2:
            return (
                f"for (int k = 0; k < 2; k++) {{ {inner()} "
                f"{self.pick('', 'a = (a + 3) & 7;')} {inner()} }}"
            )
        if kind < 0.23:
            return f"switch (d) {{ case 0: {inner()} case 1: {inner()} break; default: {inner()} }}"
        if kind < 0.42:
            return self.call(buffers, depth)
        if kind < 0.45:
            return f"for (int k = 0; k < 2; k++) {self.scope(buffers, depth - 1)}"
        if kind < 0.48:
            return self.records()
        if kind < 0.54:
            return self.chosen(buffers)
        return self.read(buffers) if self.random.random() < reads else self.write(buffers)

    def chosen(self, buffers):
        """Reads through a pointer that is to a buffer on some paths only."""
        buffer, pointer = self.random.choice(buffers), self.name("q")

        def fill():
            return self.pick("", f"memset({buffer.at}, 0, {buffer.exact});", self.write([buffer]))

        choice = (
            f"if ({self.condition()}) {{ {fill()} {pointer} = {buffer.at}; }} else {{ {fill()} }}"
        )
        read = self.read([Buffer(pointer, 24, "24")])
        body = self.pick(f"{choice} {read}", f"{choice} {fill()} {read}", f"{read} {choice}")
        return f"{{ char *{pointer} = spare; for (int r = {self.pick(1, 2)}; r--;) {{ {body} }} }}"

    def record_type(self, depth):
        """Gives its name, and the paths of its scalars."""
        members, paths, first = [], [], len(self.top)
        for index in range(self.pick(1, 2, 2, 3)):
            kind = self.random.random()
            if kind < 0.2 and depth:
                inner, inner_paths = self.record_type(depth - 1)
                members.append(f"{inner} m{index};")
                paths += [f"m{index}.{path}" for path in inner_paths]
            elif kind < 0.3:
                members.append(f"char m{index}[3];")
                paths += [f"m{index}[{item}]" for item in range(3)]
            elif kind < 0.4:
                members.append(f"unsigned m{index} : {self.pick(3, 8, 13)};")
                paths.append(f"m{index}")
            else:
                members.append(f"{self.random.choice(SCALARS)} m{index};")
                paths.append(f"m{index}")
        name = f"{self.pick('struct', 'struct', 'struct', 'union')} {self.name('t')}"
        self.top.append(f"{name} {{ {' '.join(members)} }};")
        if name.startswith("union"):
            # Even plain clang folds a partly overwritten long double to a NaN.
            self.top[first:] = [t.replace("long double", "__int128") for t in self.top[first:]]
        return name, paths

    def records(self):
        kind, paths = self.record_type(1)

        def fill(record):
            chosen = [path for path in paths if self.random.random() < 0.9]
            return " ".join(f"{record}.{path} = {self.pick(1, 'a')};" for path in chosen)

        make, show = self.name("make"), self.name("show")
        how = self.pick("APART static", "static", "APART")
        self.top.append(
            f"{how} {kind} {make}(int a) {{ {kind} r; {fill('r')} return r; }}\n"
            f"{how} void {show}({kind} r) {{ fwrite(&r, sizeof r, 1, stdout); }}"
        )
        start = self.pick(
            f"{kind} r; {fill('r')}",
            f"{kind} r = {make}(a);",
            f"{kind} r; if ({self.condition()}) r = {make}(b); else {{ {fill('r')} }}",
            f"{kind} s; {fill('s')} {kind} r = s;",
            f"{kind} s, r; {fill('s')} r = s; {fill('r')}",
            f"{kind} *h = malloc(sizeof *h), r; {fill('(*h)')} r = *h; free(h);",
            f"{kind} r = {{1}};",
        )
        end = self.pick(
            "fwrite(&r, sizeof r, 1, stdout);",
            f"{show}(r);",
            f"putchar(((char *)&r)[{self.pick(0, 'sizeof r - 1', 'sizeof r / 2')}]);",
        )
        scalar = f"long v; if ({self.condition()}) v = a; putchar(v);"
        return f"{{ {start} {end} {self.pick('', '', scalar)} }}"

    def scope(self, outer, depth):
        buffers, starts, ends = list(outer), [], []
        for _ in range(self.pick(1, 1, 2)):
            name, size = self.name("o"), self.pick(24, 32, 40)
            kind = self.pick("array", "array", "array", "heap", "sized", "vla", "resized", "chain")
            exact = str(size)
            if kind in ("sized", "vla"):
                exact = self.name("n")
                starts.append(f"size_t {exact} = {size} + b;")
            if kind in ("array", "vla"):
                starts.append(f"char {name}[{exact}];")
            elif kind == "resized":
                starts.append(
                    f"char *{name} = malloc(a + 1); memset({name}, 'r', a + 1); "
                    f"{name} = realloc({name}, {size});"
                )
            elif kind == "chain":
                starts.append(
                    f"char *{name} = 0; for (int k = 0; k < 3; k++) {{ char *p = malloc({size}); "
                    f"if (k != c) p[0] = 'k'; if ({name}) putchar({name}[0]); "
                    f"free({name}); {name} = p; }}"
                )
            else:
                starts.append(f"char *{name} = malloc({exact}); if (!{name}) abort();")
            if kind not in ("array", "vla"):
                ends.append(f"free({name});")
            buffers.append(Buffer(name, size, exact))
        body = [self.statement(buffers, depth, 0.1) for _ in range(self.pick(1, 2, 3, 4))]
        return f"{{ {' '.join([*starts, *body, self.read(buffers), *ends])} }}"

    def text(self):
        body = self.records() if self.random.random() < 0.15 else self.scope([], 3)
        numbers = "int a = inputs[0], b = inputs[1], c = inputs[2], d = inputs[3];"
        return "\n".join(
            [*self.top, f"APART static void p{self.seed}(void) {{ {numbers} {body} }}"]
        )


def source(seeds, reads_steer):
    programs = "\n".join(Program(seed, reads_steer).text() for seed in seeds)
    table = ", ".join(f"p{seed}" for seed in seeds)
    return (
        f"{PRELUDE}{programs}\n#define FIRST {seeds[0]}\n"
        f"static void (*volatile programs[])(void) = {{{table}}};{MAIN}"
    )
