// musl crashes with no word when a canary has changed. Here it reports that and
// aborts, as glibc does.
#include "pthread_impl.h"

#include <stdlib.h>
#include <unistd.h>

static _Noreturn void report_smashing(void) {
  static const char text[] = "*** stack smashing detected ***\n";
  __syscall(SYS_write, STDERR_FILENO, text, sizeof text - 1);
  abort();
}

#undef a_crash
#define a_crash report_smashing
#include "../__stack_chk_fail.c"
