// Limit: the kernel saves r10 and xmm15 in a signal's frame, and inside the MAC
// routine they hold words of the key.
// RUN: hauberk-cc -O2 %s -o %t && %t
#define _GNU_SOURCE 1
#include "key_page.h"
#include "testing.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { TRAP_FLAG = 1 << 8, PAGE = 4096, OPCODE_BYTES = 2 };
static uint64_t key_word;
static volatile int seen;

static void step(int number, siginfo_t *info, void *context) {
  greg_t saved = ((ucontext_t *)context)->uc_mcontext.gregs[REG_R10];
  seen |= number == info->si_signo && (uint64_t)saved == key_word;
}

int main(void) {
  EXPECT(mprotect((void *)key_anchor(), PAGE, PROT_READ | PROT_EXEC) == 0);
  memcpy(&key_word, key_anchor() + OPCODE_BYTES, sizeof key_word);

  struct sigaction action = {.sa_sigaction = step, .sa_flags = SA_SIGINFO};
  uint64_t slot = 1;
  EXPECT(sigaction(SIGTRAP, &action, NULL) == 0);
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
  tag_of_return(&slot);
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG);
  return !seen;
}
