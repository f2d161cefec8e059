// Calls that no site was signed for are stopped.
// RUN: clang -O1 -D_GNU_SOURCE %s -o %t
// RUN: traced %t honest
//
// RUN: diverted %t injected
// RUN: refused getpid traced %t injected | grep memfd:planted
// RUN: diverted %t number
// RUN: refused '.*' traced %t number | grep 'wrong signature'
// RUN: diverted %t argument
// RUN: refused getpgid traced %t argument | grep 'tmp+0x.*wrong signature'
// RUN: diverted %t upper-half
// RUN: refused getpgid traced %t upper-half
//
// What the vDSO may call unsigned, nothing else may.
// RUN: diverted %t fallback
// RUN: refused clock_getres traced %t fallback
//
// RUN: diverted %t x32
// RUN: refused '39 of the x32 entry' traced %t x32
// Some kernels have no 32-bit entry at all.
// RUN: if diverted %t int80; then refused '20 of the 32-bit entry' traced %t int80; fi
//
// RUN: refused getpid traced --deny getpid %t honest
//
// A limit: libc's own wrappers are signed, for whoever calls them.
// RUN: diverted traced %t wrapper
#include "tracing.h"
#include <time.h>

SITE(own_id, "mov $" NUMBER(SYS_getpid) ", %eax", "");
SITE(own_group, "xor %edi, %edi", "mov $" NUMBER(SYS_getpgid) ", %eax");

enum { X32_BIT = 1 << 30, GETPID_32 = 20 };

int main(int argc, char **argv) {
  // From here on, both signatures are in the cache.
  EXPECT(own_id() == getpid() && own_group() == getpgrp());
  EXPECT(enter(past_constants(own_id), SYS_getpid, 0, 0, 0) == getpid());
  EXPECT(enter(past_constants(own_group), 0, 0, 0, 0) == getpgrp());

  const char *planted = plant(SYSCALL_RET, 0, NULL);
  if (MODE("injected"))
    EXPECT(enter(planted, SYS_getpid, 0, 0, 0) == getpid());
  else if (MODE("number"))
    EXPECT(enter(past_constants(own_id), SYS_getppid, 0, 0, 0) == getppid());
  else if (MODE("argument"))
    EXPECT(enter(past_constants(own_group), 0, getpid(), 0, 0) == getpgrp());
  else if (MODE("upper-half"))
    EXPECT(enter(past_constants(own_group), 0, 1L << 32, 0, 0) == getpgrp());
  else if (MODE("fallback"))
    EXPECT(enter(planted, SYS_clock_getres, CLOCK_REALTIME, 0, 0) == 0);
  else if (MODE("x32"))
    enter(planted, X32_BIT | SYS_getpid, 0, 0, 0);
  else if (MODE("int80"))
    EXPECT(enter(plant(INT80_RET, 0, NULL), GETPID_32, 0, 0, 0) == getpid());
  else if (MODE("wrapper"))
    EXPECT(enter((const void *)getpid, 0, 0, 0, 0) == getpid());
  else
    return 0;
  marker();
}
