// Limit: an unwinder does not check a frame that a signal has interrupted, one
// that is in a call which should never unwind, or one with assembly that calls.
// REQUIRES: glibc
// RUN: hauberk-cc -O2 -fexceptions %s -o %t
// RUN: diverted %t signal && diverted %t never && diverted %t assembly
#include "../stopped/Inputs/wrong_pad.h"

#include <pthread.h>
#include <signal.h>

static void end_thread(int number) {
  (void)number;
  pthread_exit(NULL);
}

NOINLINE void interrupted(void) {
  CORRUPT();
  __builtin_trap();
}

NOINLINE void aborting(void) {
  CORRUPT();
  abort();
}

NOINLINE void with_assembly(void) {
  __asm__ volatile(ASM_JUMP "1f;" ASM_CALL "abort; 1:");
  CORRUPT();
  pthread_exit(NULL);
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  struct sigaction action = {.sa_handler = end_thread};
  EXPECT(sigaction(TRAP_SIGNAL, &action, NULL) == 0);
  EXPECT(sigaction(SIGABRT, &action, NULL) == 0);
  char way = argv[1][0];
  call_victim(way == 's' ? interrupted : way == 'n' ? aborting : with_assembly);
}
