// A buffer that is passed by value lies in the caller's frame, where the
// callee's canary would not see it overflow. The callee uses a copy.
// RUN: each-level stops %t %s
// On arm64 the caller has a canary for it, which is checked only later.
// RUN: clang -O2 -fstack-protector-strong %s -o %t
// RUN: %if x86_64 %{ diverted %t %} %else %{ not --crash %t 2>&1 | grep 'stack smashing' %}
#include "overflow.h"

struct name {
  char text[32];
};
static struct name name;
static volatile int zero;

NOINLINE int victim(struct name copy, void *volatile *callers_return) {
  overflow_with(copy.text, callers_return, (void *)marker);
  return OPAQUE(0);
}

NOINLINE int caller(void) { return victim(name, return_slot()) + zero; }

int main(void) { _exit(caller()); }
