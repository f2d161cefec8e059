// A frame with an inline system call is checked when it is unwound.
// REQUIRES: glibc
// RUN: hauberk-cc -O2 -fexceptions %s -o %t && stopped %t
// RUN: hauberk-cc -O2 -fexceptions -fhauberk=none %s -o %t && diverted %t
#include "Inputs/wrong_pad.h"

#include <pthread.h>
#include <sys/syscall.h>

NOINLINE void victim(void) {
  long result = SYS_getpid;
  INLINE_SYSTEM_CALL(result);
  CORRUPT();
  pthread_exit(NULL);
}

int main(void) { call_victim(victim); }
