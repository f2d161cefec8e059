// SPDX-License-Identifier: GPL-2.0
// What else happens at the entry of a signed call: seccomp, a tracer, a probe,
// and another thread's hold on the mappings.

#include "tracing.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/user.h>

enum { SPARE_FILE = 9, ROUNDS = 50, REGION = 32 << 20 };

static void filter(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_dup, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDOM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
  EXPECT(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
  EXPECT(dup(STDOUT_FILENO) < 0 && errno == EDOM);
}

static void trace(void) {
  pid_t child = fork();
  if (!child) {
    EXPECT(!ptrace(PTRACE_TRACEME, 0, 0, 0) && !raise(SIGSTOP));
    _exit(dup2(STDOUT_FILENO, SPARE_FILE) != SPARE_FILE);
  }
  int status, seen = 0;
  while (WIFSTOPPED(status = status_of(child))) {
    struct user_regs_struct call;
    EXPECT(!ptrace(PTRACE_GETREGS, child, 0, &call));
    seen |= call.orig_rax == SYS_dup2 && call.rdi == STDOUT_FILENO &&
            call.rsi == SPARE_FILE;
    EXPECT(!ptrace(PTRACE_SYSCALL, child, 0, 0));
  }
  EXPECT(seen && status == 0);
}

NOINLINE static int probed(void) { return OPAQUE(1); }

static void set(const char *path, const char *text) {
  int file = open(path, O_WRONLY | O_APPEND);
  EXPECT(write(file, text, strlen(text)) > 0 && !close(file));
}

// The probe's trampoline makes a system call of its own.
static void probe(void) {
  extern const char start[] __asm__("__ehdr_start");
  char line[64] = "";
  snprintf(line, sizeof line, "r:back /proc/self/exe:%#lx\n",
           (unsigned long)probed - (unsigned long)start);
  EXPECT(!chdir("/sys/kernel/debug/tracing"));
  set("uprobe_events", line);
  set("events/uprobes/back/enable", "1");
  EXPECT(probed());
  set("events/uprobes/back/enable", "0");
  memset(line, 0, sizeof line);
  EXPECT(read(open("trace_pipe", O_RDONLY | O_NONBLOCK), line, 1) == 1);
  set("uprobe_events", "-:back\n");
}

static atomic_int rounds;

static void *protect(void *region) {
  for (; rounds < ROUNDS; rounds++)
    EXPECT(!mprotect(region, REGION, rounds % 2 ? PROT_WRITE : PROT_READ));
  return NULL;
}

static long sleeps(void) {
  struct rusage usage;
  EXPECT(!getrusage(RUSAGE_THREAD, &usage));
  return usage.ru_nvcsw;
}

static void stay_awake(void) {
  void *region = mmap(NULL, REGION, PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  pthread_t thread;
  EXPECT(region != MAP_FAILED);
  EXPECT(!pthread_create(&thread, NULL, protect, region));
  long before = sleeps();
  while (rounds < ROUNDS)
    getppid();
  EXPECT(sleeps() - before < ROUNDS / 5 && !pthread_join(thread, NULL));
}

int main(int argc, char **argv) {
  if (MODE("seccomp"))
    filter();
  else if (MODE("ptrace"))
    trace();
  else if (MODE("probe"))
    probe();
  else if (MODE("awake"))
    stay_awake();
  else
    return 1;
  return puts("done") < 0;
}
