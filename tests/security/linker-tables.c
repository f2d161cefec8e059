// Full RELRO makes a write to the GOT, or to the table of destructors, fault.
// RUN: clang -O2 -Wl,-z,norelro %s -o %t && diverted %t got && diverted %t destructors
// RUN: hauberk-cc -O2 %s -o %t
// RUN: for table in got destructors; do %t $table; [ "$(kill -l $?)" = SEGV ] || exit; done
#include "../pointers/Inputs/intruder.h"

extern char __fini_array_start[] __attribute__((visibility("hidden")));

// The word that the PLT's `jmp *DISTANCE(%rip)` for getppid goes through.
static const void *got_entry(void) {
  static const unsigned char jump[] = {0xff, 0x25};
  const char *stub = NULL;
  __asm__("lea getppid@PLT(%%rip), %0" : "=r"(stub));
  EXPECT(memcmp(stub, jump, sizeof jump) == 0);
  int32_t distance = (int32_t)peek(stub + sizeof jump);
  return stub + sizeof jump + sizeof distance + distance;
}

int main(int argc, char **argv) {
  poke(argv[argc - 1][0] == 'g' ? got_entry() : __fini_array_start,
       (uintptr_t)marker);
  return getppid() >= 0;
}
