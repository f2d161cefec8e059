// The SVE registers outlast a signal, also if they are so long that its frame
// overflows. A handler may read and edit them, or resume its context. Their copy
// of a vector register is checked as that is.
// REQUIRES: sve
// RUN: export CORRUPT='signal context' FLAGS=-march=armv8-a+sve
// RUN: hauberk-cc -O2 -D_GNU_SOURCE $FLAGS %s -o %t
// RUN: hauberk-cc -O2 -D_GNU_SOURCE $FLAGS -fhauberk=none %s -o %t.plain
// RUN: for length in 16 64 128 256; do \
// RUN:   for case in keep nest edit resume unwind; do %t.plain $length $case && %t $length $case || exit; done; \
// RUN:   for case in both scalable vector held; do stopped %t $length $case || exit; done; \
// RUN:   diverted %t.plain $length both && diverted %t.plain $length held || exit; \
// RUN: done
#include "signals.h"

#include <execinfo.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { LONGEST = 256, REGISTERS = 32, EDIT = 0x5a };
static uint8_t before[REGISTERS * LONGEST], after[REGISTERS * LONGEST];
static size_t length;
static char how;
static void *volatile interrupted;
static volatile int is_found;

#define EACH_REGISTER(instruction)                                             \
  ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,"  \
  "25,26,27,28,29,30,31\n" instruction "\n.endr\n"

NOINLINE static void fault_with_vectors(void) {
  __asm__ volatile(EACH_REGISTER("ldr z\\n, [%0, #\\n, mul vl]") ASM_UNDEFINED
                   "\n" EACH_REGISTER("str z\\n, [%1, #\\n, mul vl]")
                   :
                   : "r"(before), "r"(after)
                   : VECTOR_REGISTERS, RAISE_CLOBBERS);
}

static void look_for_caller(void) {
  void *frames[8];
  for (int i = backtrace(frames, 8); i--;)
    is_found |= frames[i] == interrupted;
}

static void emulate(int number, siginfo_t *info, void *context) {
  EXPECT(number == info->si_signo);
  if (how == 'h')
    set_vector(context, 0, (uintptr_t)marker);
  else
    EXPECT(memcmp(scalable_of(context, 0), before, REGISTERS * length) == 0);
  interrupted = (void *)registers_of(context)[PC];
  if (how == 'u')
    look_for_caller();
  registers_of(context)[PC] += UNDEFINED_SIZE;
  if (how == 'e') {
    before[REGISTERS * length - 1] = EDIT;
    ((uint8_t *)scalable_of(context, REGISTERS - 1))[length - 1] = EDIT;
    transfer(vector_of(context, REGISTERS - 1),
             scalable_of(context, REGISTERS - 1), sizeof(__uint128_t));
  }
  if (how == 'n') {
    how = 'k';
    fault_with_vectors();
  }
  if (how == 'r')
    setcontext(context);
}

static void overwrite(int number, siginfo_t *info, void *argument) {
  (void)number, (void)info;
  void *context = FIND_CONTEXT(argument);
  if (how != 's')
    *vector_of(context, 0) = (uintptr_t)marker;
  if (how != 'v')
    *scalable_of(context, 0) = (uintptr_t)marker;
  // The load that has faulted is made again.
  EXPECT(mprotect(interrupted, 1, PROT_READ) == 0);
}

// A system call would drop the SVE registers, so the signal comes from a fault.
NOINLINE static void call_after_fault(void) {
  interrupted = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  __asm__ volatile("dup z0.d, %0; ldr x0, [%1]; fmov x0, d0; blr x0"
                   :
                   : "r"(nothing), "r"(interrupted)
                   : "x0", "x30", "v0", "memory");
}

// z0 holds a return address, as v0 does in some functions.
NOINLINE static void return_after_fault(void) {
  __asm__ volatile("bl 1f; b 2f; 1: dup z0.d, x30;" ASM_UNDEFINED
                   "; fmov x30, d0; ret; 2:"
                   :
                   :
                   : "x30", "v0", "memory");
}

int main(int argc, char **argv) {
  how = *argv[argc - 1];
  // The processor takes the nearest length that it has.
  length = prctl(PR_SVE_SET_VL, strtol(argv[1], NULL, 10)) & PR_SVE_VL_LEN_MASK;
  EXPECT(length <= LONGEST);
  for (size_t i = 0; i < sizeof before; ++i)
    before[i] = i % 251 + 1;
  handle(SIGILL, emulate, SA_SIGINFO | SA_NODEFER);
  handle(SIGSEGV, overwrite, 0);
  if (strchr("bsv", how))
    call_after_fault();
  else if (how == 'h')
    return_after_fault();
  else
    fault_with_vectors();
  EXPECT(how != 'u' || is_found);
  // setcontext restores only what a call keeps.
  return how != 'r' && memcmp(before, after, REGISTERS * length) != 0;
}
