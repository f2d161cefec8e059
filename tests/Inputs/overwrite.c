// With an argument, it overwrites its own return address.
#include "testing.h"

NOINLINE int victim(int corrupt) {
  opaque_call();
  if (corrupt)
    *return_slot() = (void *)marker;
  return OPAQUE(0);
}

int main(int argc, char **argv) {
  return victim(argc > 1 && argv[1]) + OPAQUE(0);
}
