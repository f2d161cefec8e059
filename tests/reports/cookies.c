// A program with nothing but cookies has no key, and the same destinations.
// Whatever is written over its data, they stay.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: for flags in -O2 '-O2 -flto' -static '-O2 -fuse-ld=gold' '-O2 -fhauberk=returns'; do \
// RUN:   rm -f log other && hauberk-cc -fhauberk=light $flags -fhauberk-report=%t/log %s -o server && \
// RUN:   not --crash ./server && grep 'corrupt stack cookie in victim' log && \
// RUN:   HAUBERK_REPORT=./other not --crash ./server && count 1 < other || exit; \
// RUN: done
#include "../cookies/Inputs/overflow.h"

extern char __data_start[], _end[];

// The kernel fails where the page is read-only.
static void overwrite_paths(void) {
  int ends[2];
  EXPECT(pipe(ends) == 0);
  for (char *at = __data_start; at < _end; ++at)
    if (*(volatile char *)at == '/' && at[1] >= 'a' && at[1] <= 'z')
      EXPECT(write(ends[1], "_", 1) == 1 && read(ends[0], at, 1) != 0);
}

NOINLINE void victim(void) {
  snug_buffer text;
  *COOKIE_ABOVE(text) ^= 1;
}

int main(void) {
  overwrite_paths();
  victim();
  return 0;
}
