// Only the checks that -fhauberk-recover=LIST names go on. The argument says
// what the program corrupts.
// RUN: clang -O2 -U_FORTIFY_SOURCE %s -o %t && diverted %t return && diverted %t pointer && diverted %t jump
//
// RUN: for flags in -O0 -O2 '-O2 -flto' '-O2 -flto=thin' '-O2 -static' '-O2 -fhauberk=default,jitter'; do \
// RUN:   hauberk-cc $flags -fhauberk-recover=pointers %s -o %t && diverted %t pointer && \
// RUN:   stopped %t return && CORRUPT='jump buffer' stopped %t jump || exit; \
// RUN: done
// RUN: hauberk audit --checks returns --require returns %t | not grep 'only report'
// RUN: not hauberk audit --checks pointers --require pointers %t | grep 'recover: '
//
// RUN: hauberk-cc -O2 -fhauberk-recover=returns %s -o %t && diverted %t return
// RUN: CORRUPT='function pointer' stopped %t pointer && CORRUPT='jump buffer' stopped %t jump
// RUN: hauberk audit --checks pointers %t | not grep 'recover: '
// RUN: not hauberk audit --checks returns --require returns %t | grep 'recover: '
//
// RUN: hauberk-cc -O2 -fhauberk-recover=guards %s -o %t && diverted %t jump
// RUN: CORRUPT='function pointer' stopped %t pointer && stopped %t return
// RUN: for linker in bfd gold lld mold; do \
// RUN:   hauberk-cc -O2 -s -fuse-ld=$linker -Wl,--gc-sections -fhauberk-recover=guards %s -o %t && \
// RUN:   hauberk audit --checks guards %t | grep 'the guards .* only report' || exit; \
// RUN: done
//
// Flags add up, from left to right.
// RUN: hauberk-cc -O2 -fhauberk-recover -fno-hauberk-recover=returns,guards %s -o %t
// RUN: diverted %t pointer && stopped %t return && CORRUPT='jump buffer' stopped %t jump
// RUN: hauberk-cc -O2 -fhauberk-recover=pointers -fno-hauberk-recover -fhauberk-recover=guards -fhauberk-recover=returns %s -o %t
// RUN: CORRUPT='function pointer' stopped %t pointer && diverted %t return && diverted %t jump
//
// RUN: not hauberk-cc -fhauberk-recover=pointer -c %s 2>&1 | grep "did you mean 'pointers'"
// RUN: not hauberk-cc -fhauberk-recover=zero -c %s 2>&1 | grep "'zero' has no recover mode; choose from returns, pointers, cookies, guards, all"
// RUN: not hauberk-cc -fhauberk-recover= -c %s 2>&1 | grep 'choose from'
#include "../pointers/Inputs/intruder.h"

#include <setjmp.h>
#include <string.h>

static void (*hook)(void) = nothing, (*other_hook)(void) = marker;

NOINLINE static int overwrite_return(void) {
  opaque_call();
  *return_slot() = (void *)marker;
  return OPAQUE(0);
}

NOINLINE static void overwrite_pointer(void) {
  poke((void *)&hook, peek((void *)&other_hook));
  hook();
}

// A buffer gets the program counter of another one.
NOINLINE static void overwrite_jump(void) {
#ifdef __x86_64__
  enum { PROGRAM_COUNTER = 7 };
#else
  enum { PROGRAM_COUNTER = 11 };
#endif
  static jmp_buf other, buffer;
  if (setjmp(other))
    marker();
  if (setjmp(buffer))
    return;
  buffer->__jmpbuf[PROGRAM_COUNTER] = other->__jmpbuf[PROGRAM_COUNTER];
  longjmp(buffer, 1);
}

int main(int argc, char **argv) {
  if (!strcmp(argv[argc - 1], "pointer"))
    overwrite_pointer();
  else if (!strcmp(argv[argc - 1], "jump"))
    overwrite_jump();
  else
    return overwrite_return() + OPAQUE(0);
  return 0;
}
