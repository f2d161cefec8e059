// A program with an ifunc starts under a filter that refuses to make memory
// executable, as systemd's MemoryDenyWriteExecute does.
// REQUIRES: !qemu-user, glibc
// RUN: clang %inputs/restrict.c -o %t.restrict
// RUN: hauberk-cc -O2 %s -o %t && %t.restrict no-new-code %t
#include "testing.h"

#include <sys/mman.h>

static int one(void) { return 1; }
__attribute__((used)) static int (*choose(void))(void) {
  opaque_call();
  return one;
}
int chosen(void) __attribute__((ifunc("choose")));

int main(void) {
  static _Alignas(4096) char page[4096];
  EXPECT(mprotect(page, sizeof page, PROT_READ | PROT_EXEC) != 0);
  return chosen() != 1;
}
