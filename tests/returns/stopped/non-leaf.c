// RUN: CASES='before after' each-level stops %t %s
#include "testing.h"

NOINLINE int victim(int before) {
  if (before)
    *return_slot() = (void *)marker;
  opaque_call();
  if (!OPAQUE(before))
    *return_slot() = (void *)marker;
  return OPAQUE(1);
}

int main(int argc, char **argv) { return 1 + victim(argv[argc - 1][0] == 'b'); }
