// A routine in assembly that is made to write over its own return address does not return there.
//
// RUN: for link in -static -pie; do \
// RUN:   %plain_cc -O2 -fno-builtin $link %s -o %t.plain && %cc -O2 -fno-builtin $link %s -o %t || exit; \
// RUN:   [ $link = -pie ] && run=%run plain=%plain_run; \
// RUN:   for routine in memcpy memmove memset fegetenv; do \
// RUN:     diverted $plain %t.plain $routine && stopped $run %t $routine | grep " in $routine " || exit; \
// RUN:   done; \
// RUN: done
#include "testing.h"

#include <fenv.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

// memset and fegetenv cannot write the marker's address, so they return to where nothing is mapped.
static void on_fault(int number, siginfo_t *info, void *context) {
  (void)number;
  const mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
  EXPECT((void *)registers->gregs[16 /* REG_RIP */] == info->si_addr);
  marker();
}

// Calls a routine with a first argument that lies `distance` bytes from the routine's return address.
#define CALL(routine, distance, second, third)                                 \
  __asm__ volatile("lea " #distance "-8(%%rsp), %%rdi; call " #routine         \
                   "@PLT; ud2"                                                 \
                   :                                                           \
                   : "S"(second), "d"(third)                                   \
                   : "rdi", "memory")

int main(int count, char **arguments) {
  EXPECT(count == 2);
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, NULL);
  uintptr_t target = ADDRESS_OF(marker);
  if (!strcmp(arguments[1], "memcpy"))
    CALL(memcpy, 0, &target, sizeof target);
  if (!strcmp(arguments[1], "memset"))
    CALL(memset, 0, 0x10, 6);
  // Only its last four bytes reach the slot.
  if (!strcmp(arguments[1], "fegetenv"))
    CALL(fegetenv, -28, 0, 0);
  // Where the two overlap, memmove does not leave the work to memcpy.
  __asm__ volatile(
      "mov %0, -16(%%rsp); lea -16(%%rsp), %%rdi; lea -24(%%rsp), %%rsi;"
      "mov $16, %%edx; call memmove@PLT; ud2"
      :
      : "r"(target)
      : "memory");
}
