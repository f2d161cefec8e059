// A scan of memory finds no site: the function has none left, and its stub
// cannot be read.
// REQUIRES: ospke
// RUN: clang -O1 %s -o %t && diverted %t && diverted %t stub
// RUN: hauberk run --only-needed -- %t | grep -x 'no site'
// RUN: hauberk run --only-needed -- %t stub | grep -x unreadable
#include "sites.h"

SIGNALLING_SITE(site)

int main(int argc, char **argv) {
  (void)argv;
  enum { SCANNED = 48 };
  site();
  const void *stub;
  memcpy((void *)&stub, &seen[REG_RIP], sizeof stub);
  const char *from =
      argc > 1 ? (const char *)stub - SYSCALL_SIZE : (const char *)site;
  // The kernel reads for us, so that there is no signal.
  int ends[2];
  char copy[SCANNED];
  EXPECT(pipe(ends) == 0);
  if (write(ends[1], from, sizeof copy) < 0)
    return puts("unreadable") < 0;
  EXPECT(read(ends[0], copy, sizeof copy) == sizeof copy);
  if (!memmem(copy, sizeof copy, "\x0f\x05", SYSCALL_SIZE))
    return puts("no site") < 0;
  marker();
}
