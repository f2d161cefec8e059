// A library for LD_PRELOAD. It takes every protection key, so that any processor
// looks like one that has none. With -DAND_BASE it takes the GS base too, so that
// the key cannot be hidden either.
#define _GNU_SOURCE 1
#include <asm/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((constructor)) static void take_keys(void) {
  while (syscall(SYS_pkey_alloc, 0, 0) >= 0)
    ;
#ifdef AND_BASE
  static long own;
  syscall(SYS_arch_prctl, ARCH_SET_GS, &own);
#endif
}
