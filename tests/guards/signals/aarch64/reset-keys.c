// A program may ask for new keys for pointer authentication. That of pacga stays,
// since every tag depends on it. The control asks the kernel itself.
// REQUIRES: pauth
// RUN: hauberk-cc -O2 %s -o %t && %t all && %t generic && not %t raw 2>&1 | grep sample_tag
// RUN: hauberk-cc -O2 -static %s -o %t && %t all
#include "key_page.h"
#include "testing.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

static uint64_t signed_word(uint64_t modifier) {
  uint64_t word = 1;
  __asm__ volatile(".arch_extension pauth; pacda %0, %1"
                   : "+r"(word)
                   : "r"(modifier));
  return word;
}

// A signature is short, so this takes several.
static uint64_t sample_signatures(void) {
  uint64_t all = 0;
  for (int i = 0; i < 8; ++i)
    all = __builtin_rotateleft64(all, 8) ^ signed_word(i);
  return all;
}

int main(int argc, char **argv) {
  char how = *argv[argc - 1];
  uint64_t tag = sample_tag(), signatures = sample_signatures();
  if (how == 'r')
    EXPECT(syscall(SYS_prctl, PR_PAC_RESET_KEYS, PR_PAC_APGAKEY, 0, 0, 0) == 0);
  else
    EXPECT(!prctl(PR_PAC_RESET_KEYS, how == 'a' ? 0 : PR_PAC_APGAKEY, 0, 0, 0));
  EXPECT(sample_tag() == tag);
  EXPECT((sample_signatures() != signatures) == (how == 'a'));
  // libc's callers of main may have signed their return addresses.
  _exit(0);
}
