// A site's tag is good for no other call.
// RUN: clang -O1 %s -o %t && diverted %t
// RUN: refused getppid hauberk run -- %t
#include "sites.h"

SIGNALLING_SITE(site)

static void change(greg_t *registers) { registers[REG_RAX] = SYS_getppid; }

int main(void) {
  tamper = change;
  EXPECT(site() == getppid());
  marker();
}
