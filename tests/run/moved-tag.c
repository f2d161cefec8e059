// A tag is good at no other site, even one for the same call and arguments.
// RUN: clang -O1 %s -o %t && diverted %t
// RUN: refused kill hauberk run -- %t
#include "sites.h"

SIGNALLING_SITE(first)
SIGNALLING_SITE(second)

static void use_earlier_tag(greg_t *registers) {
  registers[REG_R9] = seen[REG_R9];
}

int main(void) {
  first();
  tamper = use_earlier_tag;
  EXPECT(second() == 0 && signals == 3);
  marker();
}
