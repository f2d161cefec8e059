// Varargs, alloca, variable arrays, over-aligned and huge frames, the red zone.
// RUN: each-level runs %t %s -fno-stack-clash-protection
// RUN: NO_VERIFY=1 each-level runs %t %s
#include "testing.h"

#include <alloca.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

NOINLINE double add(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = 0;
  for (int i = 0; i < count; ++i) {
    sum += va_arg(list, double) * va_arg(list, int);
    if (i == 8)
      opaque_call();
  }
  va_end(list);
  return sum;
}

NOINLINE size_t growing(size_t count) {
  size_t length = 0;
  for (size_t i = 1; i < count; ++i) {
    char array[i + 1];
    char *block = memset(alloca(i), 'x', i);
    memcpy(array, block, i);
    array[i] = 0;
    length += strlen(OPAQUE(&array[0]));
  }
  return length;
}

NOINLINE int aligned(size_t extra) {
  _Alignas(4096) char page[16] = "page";
  char *block = alloca(extra + 1);
  if (extra)
    opaque_call();
  return (uintptr_t)OPAQUE(&page[0]) % 4096 == 0 && OPAQUE(block) &&
         page[3] == 'e';
}

NOINLINE int huge(int call) {
  volatile char frame[1 << 20];
  frame[0] = frame[sizeof frame - 1] = 5;
  if (call)
    opaque_call();
  return frame[0] + frame[sizeof frame - 1];
}

// Inline assembly makes it sign, though it calls nothing.
NOINLINE long red_zone(void) {
  volatile long locals[4] = {1, 2, 3, 4};
  if (OPAQUE(1))
    __asm__ volatile("nop");
  return locals[0] + locals[1] + locals[2] + locals[3];
}

int main(void) {
  EXPECT(add(2, 1.5, 2, 2.5, 4) == 13);
  EXPECT(add(10, 1., 1, 2., 1, 3., 1, 4., 1, 5., 1, 6., 1, 7., 1, 8., 1, 9., 1,
             10., 1) == 55);
  EXPECT(growing(OPAQUE(100)) == 4950);
  EXPECT(aligned(OPAQUE(0)) && aligned(OPAQUE(5000)));
  EXPECT(huge(OPAQUE(0)) == 10 && huge(OPAQUE(1)) == 10);
  EXPECT(red_zone() == 10);
  return 0;
}
