// Limit: the epilogue reads the address from memory after the check. A thread, or as
// here a signal handler, that writes in between is not noticed.
// RUN: hauberk-cc -O2 %s -o %t && diverted %t
#define _GNU_SOURCE 1
#include "stepping.h"

static void *volatile *volatile slot;

static int is_about_to_load_address(void *context) {
#ifdef __x86_64__
  enum { RET = 0xc3 };
  return SAVED_SP(context) == (greg_t)slot &&
         *(unsigned char *)SAVED_PC(context) == RET;
#else
  enum { KIND_AND_REGISTERS = 0x7e407c1f, LDP_X29_X30 = 0x2840781d };
  return slot && (instruction_at(SAVED_PC(context)) & KIND_AND_REGISTERS) ==
                     LDP_X29_X30;
#endif
}

static void step(int number, siginfo_t *info, void *context) {
  if (number == info->si_signo && is_about_to_load_address(context)) {
    if (corrupting)
      *slot = (void *)marker;
    STOP_STEPPING_AT(context);
  }
}

NOINLINE void victim(void) { slot = return_slot(); }

int main(void) {
  struct sigaction action = {.sa_sigaction = step, .sa_flags = SA_SIGINFO};
  START_STEPPING(&action);
  victim();
  return 1;
}
