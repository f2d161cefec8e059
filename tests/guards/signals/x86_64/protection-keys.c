// No change to a frame makes the key readable: not of the saved register, and not
// of the words that tell the kernel whether to load it. The program's own keys
// are its own business.
// REQUIRES: ospke
// RUN: hauberk-cc -O2 -D_GNU_SOURCE %s -o %t
// RUN: hauberk-cc -O2 -D_GNU_SOURCE -fno-hauberk-guard=signals %s -o %t.control
// RUN: for how in r b f m e s; do diverted %t.control $how && \
// RUN:   CORRUPT='signal context' stopped %t $how && \
// RUN:   CORRUPT='signal context' THREADS=1 stopped %t $how || exit; done
// RUN: %t o && THREADS=1 %t o
#include "find_key.h"
#include "signals.h"

#include <cpuid.h>
#include <sys/mman.h>

enum { XSAVE_LEAF = 0xd, KEYS = 9 };
static char how;
static int own_key;

static void overwrite(int number, siginfo_t *info, void *context) {
  EXPECT(number == info->si_signo);
  struct _libc_fpstate *saved = ((ucontext_t *)context)->uc_mcontext.fpregs;
  struct _fpx_sw_bytes *layout = (struct _fpx_sw_bytes *)(saved + 1) - 1;
  unsigned size, offset, ecx, edx;
  __cpuid_count(XSAVE_LEAF, KEYS, size, offset, ecx, edx);
  uint32_t *keys = (uint32_t *)((char *)saved + offset);
  if (how == 'r')
    *keys = 0;
  if (how == 'b')
    *(uint64_t *)(saved + 1) &= ~(1 << KEYS);
  if (how == 'f')
    layout->xstate_bv &= ~(1 << KEYS);
  if (how == 'm')
    layout->magic1 = 0;
  if (how == 'e')
    *(uint32_t *)((char *)saved + layout->xstate_size) = 0;
  if (how == 's')
    layout->extended_size = 0;
  if (how == 'o')
    *keys &= ~(3U << 2 * own_key);
}

int main(int argc, char **argv) {
  how = argv[argc - 1][0];
  own_key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
  handle(SIGUSR1, overwrite, SA_SIGINFO);
  raise(SIGUSR1);
  if (is_readable(key_anchor()))
    marker();
  return pkey_get(own_key);
}
