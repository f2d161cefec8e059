// Usage: under COMMAND...
// Runs a command under `hauberk run` if built with -DSIGNED, with its ptrace
// verifier if with -DTRACED, under an allow list if with -DALLOW_LIST, and else
// as it is.
#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// Like Docker's default profile: one comparison for each allowed call. The
// kernel caches the answers of such a filter, so its length costs nothing.
__attribute__((unused)) static int install_allow_list(void) {
  static struct sock_filter filter[BPF_MAXINSNS] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
  struct sock_filter *next = filter + 4;
  for (unsigned call = 0; call <= SYS_futex_waitv; call++) {
    if (call == SYS_mount || call == SYS_bpf || call == SYS_keyctl)
      continue;
    *next++ =
        (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1);
    *next++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  }
  *next++ =
      (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM);
  struct sock_fprog program = {next - filter, filter};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
         syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                 SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program);
}

int main(int argc, char **argv) {
  if (argc < 2)
    return 2;
#if defined(SIGNED) || defined(TRACED)
  char *line[argc + 3];
  line[0] = "hauberk", line[1] = "run", line[2] = "--";
#ifdef TRACED
  line[2] = "--verifier=ptrace";
#endif
  memcpy((void *)(line + 3), (void *)(argv + 1), argc * sizeof *argv);
  execvp(line[0], line);
#elif defined(ALLOW_LIST)
  if (install_allow_list() == 0)
    execvp(argv[1], argv + 1);
#else
  execvp(argv[1], argv + 1);
#endif
  perror("under");
  return 2;
}
