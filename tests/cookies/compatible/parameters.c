// The copies of parameters hold what was passed, and are the callee's own.
// RUN: each-level runs %t %s
// RUN: for level in -O0 -O2; do hauberk-cc -fhauberk=max -fhauberk-verify $level %s -o %t && %t || exit; done
#include "testing.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

struct job {
  int (*run)(int);
  long more[3];
};
struct wide {
  _Alignas(64) char text[70];
};

#define NEEDS_COOKIE                                                           \
  char text[32] = "";                                                          \
  (void)OPAQUE(&text[0])

static int twice(int n) { return 2 * n; }

NOINLINE long scalars(long a, long b, long c, long d, long e, __int128 f,
                      bool g, signed char h, unsigned short i, const int *j,
                      double k) {
  NEEDS_COOKIE;
  return a + b + c + d + e + (long)(f >> 64) + g + h + i + *j + (long)k;
}

NOINLINE long structures(struct job job, struct wide wide, ...) {
  NEEDS_COOKIE;
  EXPECT((uintptr_t)OPAQUE(&wide) % _Alignof(struct wide) == 0);
  va_list rest;
  va_start(rest, wide);
  struct job last = va_arg(rest, struct job);
  va_end(rest);
  OPAQUE(&job)->more[2] += wide.text[69];
  return job.run(1) + job.more[2] + last.more[2];
}

NOINLINE long passes_on(struct job job, struct wide wide) {
  NEEDS_COOKIE;
  return structures(job, wide, job);
}

int main(void) {
  int ten = 10;
  EXPECT(scalars(1, 2, 3, 4, 5, (__int128)6 << 64, true, -8, 65535, &ten, 11) ==
         65570);
  struct job job = {twice, {0, 0, 30}};
  struct wide wide = {{[69] = 4}};
  EXPECT(passes_on(job, wide) == 66 && job.more[2] == 30);
}
