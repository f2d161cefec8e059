// The end of the guard's sigsetjmp, which libc_resumption.h explains.

#include "libc_resumption.h"
#include "system.h"

__attribute__((visibility("hidden"))) int
__hauberk_finish_sigsetjmp(char *buffer, int value);

// Saves the mask when the buffer has been filled, and sets it after a jump.
int __hauberk_finish_sigsetjmp(char *buffer, int value) {
  char *mask = buffer + MUSL_JUMP_MASK;
  SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, value ? mask : NULL,
          value ? NULL : mask, sizeof(signal_set));
  return value;
}
