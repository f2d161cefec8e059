// No rule can follow a hand-written copy. One line binds the pointer to its value.
// RUN: hauberk-cc -O2 %s -o %t && stopped %t
// RUN: for line in type:small 'type:struct small' field:small.run type:handler fun:through; do \
// RUN:   printf '[pointers]\n%%s\n' "$line" > %t.list; \
// RUN:   for level in -O0 -O2; do \
// RUN:     hauberk-cc $level -fhauberk-ignorelist=%t.list %s -o %t && %t || exit; \
// RUN:     stopped %t corrupt || exit; \
// RUN:   done; \
// RUN: done
// RUN: clang -O2 %s -o %t.plain && diverted %t.plain corrupt

// Recover mode reports a site once, however often it is hit, and names the line.
// RUN: hauberk-cc -O2 -fhauberk-recover %s -o %t && %t 2>&1 | FileCheck %s --implicit-check-not=hauberk:
// CHECK: hauberk: corrupt function pointer small.run in main at {{.*}}; going on in recover mode; to allow it: field:small.run
// CHECK: hauberk: corrupt function pointer in through at {{.*}}; to allow it: type:handler
// CHECK: hauberk: 1000000 violations in through at
#include "handlers.h"
#include "intruder.h"

NOINLINE static void copy_bytes(void *to, const void *from, size_t size) {
  for (size_t i = 0; i < size; ++i)
    ((volatile char *)to)[i] = ((const char *)from)[i];
}

struct small initial = {1, two};

int main(int argc, char **argv) {
  static struct small first, second;
  first = (struct small){1, one};
  copy_bytes(&second, &first, sizeof first);
#ifdef __HAUBERK_RECOVER__
  handler kept = second.run;
  EXPECT(kept(0) == 1);
#endif
  for (int i = 0; i < 1000000; ++i)
    EXPECT(through(&second.run) == 1);
#ifndef __HAUBERK_RECOVER__
  copy_bytes(&second, &initial, sizeof first);
  EXPECT(through(&second.run) == 2);
#endif
  uintptr_t never_taken;
  __asm__(ASM_ADDRESS("evil") : "=r"(never_taken));
  poke(&second.run, never_taken);
  return argc > 1 && argv[1] && through(&second.run);
}
