// A jump straight to a signed site's instruction comes without its tag.
// RUN: clang -O1 %s -o %t && diverted %t
// RUN: refused kill hauberk run -- %t
#include "sites.h"

SIGNALLING_SITE(site)

static void forget_tag(greg_t *registers) { registers[REG_R9] = 0; }

int main(void) {
  tamper = forget_tag;
  EXPECT(site() == 0 && signals == 2);
  marker();
}
