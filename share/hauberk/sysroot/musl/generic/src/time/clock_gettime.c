// musl keeps the vDSO's function in a `void *`, which has no tag. Here it is a
// function pointer, which is set before there can be another thread.
#include "syscall.h"

#include <errno.h>
#include <time.h>

static int (*from_vdso)(clockid_t, struct timespec *);

__attribute__((constructor(1))) static void find_clock_in_vdso(void) {
  from_vdso = (__typeof__(from_vdso))__vdsosym(VDSO_CGT_VER, VDSO_CGT_SYM);
}

int __clock_gettime(clockid_t clock, struct timespec *time) {
  int result = from_vdso ? from_vdso(clock, time) : -ENOSYS;
  // Only the kernel knows whether it has a clock that the vDSO lacks.
  if (result && result != -EINVAL)
    result = __syscall(SYS_clock_gettime, clock, time);
  return __syscall_ret(result);
}

weak_alias(__clock_gettime, clock_gettime);
