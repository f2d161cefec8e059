// Tags take memory only where pointers are, and need no reservation.
// RUN: hauberk-cc -O2 %s -o %t && %t
// RUN: %if !qemu-user %{ prlimit --as=280000000 %t %}
// RUN: %if !qemu-user && glibc %{ valgrind -q --error-exitcode=1 %t %}
// RUN: %if x86_64 %{ qemu-x86_64 -cpu Westmere %t %}
// RUN: %if !qemu-user %{ not --crash prlimit --as=280000000 %t dense 2>&1 | grep '^hauberk: no memory .*ulimit -v' %}
#include "handlers.h"
#include "resident.h"

#include <sys/mman.h>

enum { SIZE = 256 * MIB };

int main(int argc, char **argv) {
  size_t stride = argv[argc - 1][0] == 'd' ? 1 : MIB / sizeof(handler);
  size_t count = SIZE / sizeof(handler) / stride;
  handler *slots = (handler *)mmap(NULL, SIZE, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(slots != MAP_FAILED);
  // A newer qemu-user refuses this advice.
  madvise((void *)slots, SIZE, MADV_NOHUGEPAGE);
  long before = resident_bytes();
  // Slots a power of two apart would collide in a table.
  for (size_t i = 0; i < count; ++i)
    slots[i * stride] = i % 2 ? two : one;
  for (size_t i = 0; i < count; ++i)
    EXPECT(through(&slots[i * stride]) == 1 + (int)(i % 2));
  EXPECT(resident_bytes() - before < SIZE / 16);
  return 0;
}
