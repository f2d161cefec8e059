// Neither half of a covered argument can be changed.
// RUN: clang -O1 %s -o %t && diverted %t && diverted %t upper
// RUN: refused kill hauberk run -- %t
// RUN: refused kill hauberk run -- %t upper
#include "sites.h"

SIGNALLING_SITE(site)

static void lower(greg_t *registers) { registers[REG_RSI] = SIGUSR2; }
static void upper(greg_t *registers) { registers[REG_RSI] |= 1L << 40; }

int main(int argc, char **argv) {
  (void)argv;
  tamper = argc > 1 ? upper : lower;
  EXPECT(site() == 0 && signals == 2);
  marker();
}
