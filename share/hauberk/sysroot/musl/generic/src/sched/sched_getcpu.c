// The vDSO's function in a function pointer, as in clock_gettime.c.
#define _GNU_SOURCE
#include "syscall.h"

#include <errno.h>
#include <sched.h>
#include <stddef.h>

static long (*from_vdso)(unsigned *, unsigned *, void *);

#ifdef VDSO_GETCPU_SYM
__attribute__((constructor(1))) static void find_getcpu_in_vdso(void) {
  from_vdso =
      (__typeof__(from_vdso))__vdsosym(VDSO_GETCPU_VER, VDSO_GETCPU_SYM);
}
#endif

int sched_getcpu(void) {
  unsigned number;
  long result = from_vdso ? from_vdso(&number, NULL, NULL) : -ENOSYS;
  if (result == -ENOSYS)
    result = __syscall(SYS_getcpu, &number, NULL, NULL);
  return result ? __syscall_ret(result) : (int)number;
}
