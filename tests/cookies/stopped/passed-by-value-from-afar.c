// The structure that a callee overflows is no local of its caller, whose own
// buffer stays in bounds. The canary of `baseline` must stay all the same.
// RUN: clang -O2 -DCALLEE -c %S/passed-by-value.c -o %t.o
// RUN: clang -O2 -fno-stack-protector %s %t.o -o %t.plain && diverted %t.plain
// RUN: hauberk-cc -O2 -fhauberk=light %s %t.o -o %t
// On arm64 that structure is a local, and gets a cookie.
// musl's canary crashes without a word.
// RUN: not --crash %t 2>&1 %if glibc %{ | grep '%if aarch64 %{stack cookie%} %else %{stack smashing%}' %}
#include "overflow.h"

// With less alignment, clang would copy it to a local first.
struct name {
  _Alignas(8) char text[32];
};
int take(struct name copy, void *volatile *callers_return);

static struct name global;

NOINLINE int victim(const struct name *name, unsigned n) {
  char text[16] = "";
  text[n & 15] = 1;
  return take(*name, return_slot()) + text[OPAQUE(n) & 15];
}

int main(void) { _exit(victim(OPAQUE(&global), OPAQUE(1))); }
