// Each word that longjmp restores is checked first, under each of its names.
// RUN: export CORRUPT='jump buffer'
// RUN: CASES='l _ s c' each-link stops %t %s
// On arm64, musl has no use for word 12.
// RUN: for word in %if x86_64 %{ {0..7} %} %else %{ {0..11} %if glibc %{ 12 %} {13..21} %}; do \
// RUN:   stopped %t l$word | grep ' in victim' || exit; done
// RUN: hauberk-cc -O2 -D_GNU_SOURCE -fno-hauberk-guard=longjmp %no_pads %s -o %t && diverted %t l
// RUN: hauberk-cc -O2 -D_GNU_SOURCE -fhauberk-recover %no_pads %s -o %t && diverted %t l
#include "signals.h"

#include <setjmp.h>

#ifdef __GLIBC__
_Noreturn void __longjmp_chk(jmp_buf, int);
#else
#define __longjmp_chk longjmp
#endif
static sigjmp_buf buffer;

NOINLINE static void victim(const char *how) {
  if (corrupting)
    buffer->__jmpbuf[how[1] ? strtol(how + 1, NULL, 10) : JUMP_PC] =
        mangled((uintptr_t)marker);
  if (*how == 'l')
    longjmp(buffer, 1);
  if (*how == '_')
    _longjmp(buffer, 1);
  if (*how == 's')
    siglongjmp(buffer, 1);
  __longjmp_chk(buffer, 1);
}

int main(int argc, char **argv) {
  if (!sigsetjmp(buffer, 1))
    victim(argv[argc - 1]);
  return 1;
}
