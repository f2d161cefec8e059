// A signal at any instruction of any routine shows nothing of the key, not even
// mixed with other words, and the routine's answer is still right.
// RUN: hauberk-cc -O2 -D_GNU_SOURCE %s -o %t && %t && THREADS=1 %t
// RUN: hauberk-cc -O2 -D_GNU_SOURCE -static %s -o %t && %t && THREADS=1 %t
// RUN: hauberk-cc -O2 -D_GNU_SOURCE -fno-hauberk-guard=signals %s -o %t
// RUN: not %t 2>&1 | grep exposed
#include "find_key.h"
#include "signals.h"

#include <sys/syscall.h>

enum { TRAP_FLAG = 1 << 8, ROUTINES = 8, XMM15 = 15, BATCH_FAILED = 1 };
static volatile int exposed, skipped, to_skip;

static int shows_vectors(fpregset_t saved) {
  enum { UPPER_HALVES = 576 };
  static const char zero[sizeof saved->_xmm];
  return memcmp(saved->_xmm, zero, sizeof zero) != 0 ||
         memcmp((char *)saved + UPPER_HALVES, zero, sizeof zero) != 0;
}

static void step(int number, siginfo_t *info, void *context) {
  const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
  static const char zero[sizeof *machine->fpregs->_xmm];
  if ((machine->gregs[REG_RIP] & -PAGE) == (greg_t)__hauberk_key_page)
    exposed |= number != info->si_signo || machine->gregs[REG_R10] ||
               memcmp(&machine->fpregs->_xmm[XMM15], &zero, sizeof zero) != 0 ||
               holds_key(machine->gregs, sizeof machine->gregs, 8) ||
               (machine->gregs[REG_R11] == BATCH_FAILED &&
                shows_vectors(machine->fpregs));
}

// The guard finishes a routine at its first step. This handler, which the kernel
// is given directly, lets some steps pass before it hands the signal on.
__attribute__((used)) static void *guard;
__attribute__((naked)) static void gate(void) {
  __asm__("incl %0; mov %0, %%eax; cmp %1, %%eax; jle 1f; jmp *%2; 1: ret"
          :
          : "m"(skipped), "m"(to_skip), "m"(guard));
}

static void install_gate(void) {
  void *action[4];
  handle(SIGTRAP, step, SA_SIGINFO);
  EXPECT(syscall(SYS_rt_sigaction, SIGTRAP, NULL, action, 8) == 0);
  guard = action[0];
  action[0] = (void *)gate;
  action[1] = (void *)((uintptr_t)action[1] & ~SA_ONSTACK);
  EXPECT(syscall(SYS_rt_sigaction, SIGTRAP, action, NULL, 8) == 0);
}

NOINLINE static uint64_t answer(int routine, uint64_t trap_flag) {
  _Alignas(16) static const uint64_t words[] = {1, 2, 3, 4};
  uint64_t tag = tag_of_pointer(1, 2), result = 0;
  const uint64_t *frame = routine == 6 ? NULL : words + 1;
  struct area area = {0, 5, 6};
  area.tag = tag_of_spill(words, frame, area);
  skipped = 0;
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | trap_flag);
  if (routine == 0)
    result = tag_of_return(words);
  else if (routine == 1)
    result = tag_of_frame(words, words + 1);
  else if (routine == 2)
    result = tag_of_pointer(1, 2);
  else if (routine == 3)
    result = tag_of_blocks(1, words, sizeof words);
  else if (routine >= 6)
    result = fills(words, frame, &area, 0);
  else
    result = fits_entry(tag, routine - 3, 2);
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG);
  return result;
}

// This routine is not finished for a signal, but fails. Returns whether it did.
NOINLINE static int batch_fails(void) {
  static struct batch batch;
  skipped = 0;
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
  int done = retag(&batch, BATCH_STEP, 8);
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG);
  return !done;
}

int main(void) {
  read_key();
  install_gate();
  for (int routine = 0; routine < ROUTINES; ++routine) {
    uint64_t expected = answer(routine, 0);
    to_skip = 0;
    do
      EXPECT(answer(routine, TRAP_FLAG) == expected);
    while (++to_skip < skipped);
    EXPECT(to_skip > 20);
  }
  if (has_batches()) {
    int failures = 0;
    to_skip = 0;
    do
      failures += batch_fails();
    while (++to_skip < skipped);
    EXPECT(!exposed && failures > 80 && !batch_fails());
  }
  EXPECT(!exposed);
  return 0;
}
