// SPDX-License-Identifier: GPL-2.0
// Stops a child in the entry work of a call, by `ptrace` or by `seccomp`, and
// says whether its canary there is the "old" one of the call before, or the
// "new" one that the call then runs with.

#include "guest.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

static void trace_reads(void) {
  struct sock_filter code[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_read, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof code / sizeof *code, code};
  NEED(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

static uint64_t canary_at_next_stop(pid_t child) {
  int status;
  uint64_t canary;
  NEED(waitpid(child, &status, 0) == child && WIFSTOPPED(status));
  int file = open_or_fail(TEST_FILE("canary_of"), O_RDONLY);
  NEED(pread(file, &canary, sizeof canary, child) == sizeof canary);
  close(file);
  return canary;
}

int main(int argc, char **argv) {
  NEED(argc == 2);
  int seccomp = strcmp(argv[1], "seccomp") == 0;
  int canary = open_or_fail(TEST_FILE("canary"), O_RDONLY);
  uint64_t *in_call = mmap(NULL, sizeof *in_call, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  NEED(in_call != MAP_FAILED);
  pid_t child = fork();
  if (!child) {
    NEED(!ptrace(PTRACE_TRACEME, 0, NULL, NULL));
    if (seccomp)
      trace_reads();
    kill(getpid(), SIGSTOP);
    *in_call = read_word(canary);
    _exit(0);
  }

  uint64_t before = canary_at_next_stop(child);
  NEED(!ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_TRACESECCOMP));
  NEED(!ptrace(seccomp ? PTRACE_CONT : PTRACE_SYSCALL, child, NULL, NULL));
  uint64_t at_entry = canary_at_next_stop(child);
  NEED(!ptrace(PTRACE_CONT, child, NULL, NULL));
  await_success(child);
  NEED(at_entry == *in_call || at_entry == before);
  printf("%s %s\n", argv[1], at_entry == before ? "old" : "new");
  return 0;
}
