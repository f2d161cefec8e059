// A program's own seccomp filter sees plain calls, and cannot hide any.
// RUN: clang -O1 -D_GNU_SOURCE %s -o %t
// RUN: traced %t
// RUN: diverted %t forge
// RUN: refused getpgid traced %t forge
#include "tracing.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

#define LOAD(field)                                                            \
  BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

enum { ABOVE_ALL_CALLS = 1024, CHOSEN = 1234567 };

int main(int argc, char **argv) {
  struct sock_filter filter[] = {
      LOAD(nr),
      BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, ABOVE_ALL_CALLS, 0, 1),
      RETURN(SECCOMP_RET_KILL_PROCESS),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getpgid, 0, 3),
      LOAD(args[0]),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CHOSEN, 0, 1),
      RETURN(SECCOMP_RET_ERRNO | EDOM),
      RETURN(SECCOMP_RET_ALLOW),
  };
  struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
  EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
  EXPECT(getpgid(0) >= 0 && getpgid(CHOSEN) < 0 && errno == EDOM);
  // A call that the tracer refuses still has its number.
  EXPECT(syscall(SYS_clone3, NULL, 0) < 0);
  if (!MODE("forge"))
    return 0;
  EXPECT(enter(plant(SYSCALL_RET, 0, NULL), SYS_getpgid, CHOSEN, 0, 0) ==
         -EDOM);
  marker();
}
