// Tags take memory only where pointers are, and need no large reservation.
// RUN: hauberk-cc -O2 %s -o %t && %t
// RUN: prlimit --as=400000000 %t
// RUN: not --crash prlimit --as=295000000 %t 2>&1 | grep '^hauberk: no memory .*ulimit -v'
// RUN: valgrind -q --error-exitcode=1 %t && qemu-x86_64 -cpu Westmere %t
#include "handlers.h"

#include <string.h>
#include <sys/mman.h>

enum { MIB = 1 << 20, SIZE = 256 * MIB, STRIDE = MIB / sizeof(handler) };

static long resident_bytes(void) {
  char text[64];
  FILE *file = fopen("/proc/self/statm", "r");
  EXPECT(file && fscanf(file, "%*s %63s", text) == 1);
  fclose(file);
  return strtol(text, NULL, 10) * sysconf(_SC_PAGESIZE);
}

int main(void) {
  handler *slots = (handler *)mmap(NULL, SIZE, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(slots != MAP_FAILED);
  EXPECT(madvise((void *)slots, SIZE, MADV_NOHUGEPAGE) == 0);
  long before = resident_bytes();
  // Slots a power of two apart would collide in a table.
  for (size_t i = 0; i < SIZE / MIB; ++i)
    slots[i * STRIDE] = i % 2 ? two : one;
  for (size_t i = 0; i < SIZE / MIB; ++i)
    EXPECT(through(&slots[i * STRIDE]) == 1 + (int)(i % 2));
  EXPECT(resident_bytes() - before < SIZE / 16);
  return 0;
}
