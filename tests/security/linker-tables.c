// Full RELRO makes a write to the GOT, or to the table of destructors, fault.
// RUN: clang -O2 -Wl,-z,norelro %s -o %t && diverted %t got && diverted %t destructors
// RUN: hauberk-cc -O2 %s -o %t
// RUN: for table in got destructors; do %t $table; [ "$(kill -l $?)" = SEGV ] || exit; done
#include "../pointers/Inputs/intruder.h"

extern char __fini_array_start[] __attribute__((visibility("hidden")));

// The word that the PLT's entry for getppid jumps through.
static const void *got_entry(void) {
  const char *stub = NULL;
#ifdef __x86_64__
  static const unsigned char jump[] = {0xff, 0x25};
  __asm__(ASM_ADDRESS("getppid@PLT") : "=r"(stub));
  EXPECT(memcmp(stub, jump, sizeof jump) == 0);
  int32_t distance = (int32_t)peek(stub + sizeof jump);
  return stub + sizeof jump + sizeof distance + distance;
#else
  // Only a branch can name the entry, which starts with `adrp` and `ldr`.
  __asm__("adr %0, 1f; b 2f; 1: b getppid; 2:" : "=r"(stub));
  stub += 4 * signed_field(peek(stub), 0, 26);
  return (const char *)adr_result(peek(stub), (uintptr_t)stub) +
         8 * ((uint32_t)peek(stub + 4) >> 10 & 0xfff);
#endif
}

int main(int argc, char **argv) {
  poke(argv[argc - 1][0] == 'g' ? got_entry() : __fini_array_start,
       (uintptr_t)marker);
  return getppid() >= 0;
}
