// The callee of a tail call would take the corrupt address for its own.
// RUN: CASES='direct indirect signed' each-level stops %t %s
#include "testing.h"

NOINLINE int callee(char how) { return OPAQUE(how); }
int (*volatile indirect)(char) = callee;

NOINLINE int victim(char how) {
  if (how == 's')
    opaque_call();
  *return_slot() = (void *)marker;
  if (how == 'i') __attribute__
    ((musttail)) return indirect(how);
  __attribute__((musttail)) return callee(how);
}

int main(int argc, char **argv) { return 1 + victim(argv[argc - 1][0]); }
