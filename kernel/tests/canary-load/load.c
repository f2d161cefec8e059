// SPDX-License-Identifier: GPL-2.0
// Usage: load SECONDS
// Keeps more tasks busy than there are processors, with fork, exec, signals and
// sockets, and prints how often each did its job and was preempted.

#include "guest.h"
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>

enum { TIMER_MICROSECONDS = 3000, CALLS_IN_A_ROW = 1000, PROCESSORS = 2 };

static const char *program;
static volatile sig_atomic_t signals;

static void on_signal(int number) {
  (void)number;
  signals++;
}

static void do_exec(void) {
  pid_t child = fork();
  if (!child) {
    execl(program, program, NULL);
    _exit(1);
  }
  await_success(child);
}

static void do_signal(void) {
  int before = signals;
  NEED(!raise(SIGALRM) && signals != before);
}

static void do_socket(void) {
  int ends[2];
  NEED(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  pid_t child = fork();
  for (uint64_t word = 0; word < 20; word++) {
    int end = ends[child == 0];
    NEED(write(end, &word, sizeof word) == sizeof word);
    NEED(read_word(end) == word);
  }
  if (!child)
    _exit(0);
  await_success(child);
  close(ends[0]);
  close(ends[1]);
}

// Spends its time in the entry code, so that it is preempted and moved there.
static void do_migrate(void) {
  cpu_set_t other;
  CPU_ZERO(&other);
  CPU_SET((sched_getcpu() + 1) % PROCESSORS, &other);
  NEED(!sched_setaffinity(0, sizeof other, &other));
  for (int i = 0; i < CALLS_IN_A_ROW; i++)
    syscall(SYS_getpid);
}

// A timer interrupts and restarts the calls of every job.
static void start(const char *name, void (*job)(void), time_t end) {
  pid_t child = fork();
  NEED(child >= 0);
  if (child)
    return;
  struct itimerval timer = {{0, TIMER_MICROSECONDS}, {0, TIMER_MICROSECONDS}};
  NEED(signal(SIGALRM, on_signal) != SIG_ERR);
  NEED(!setitimer(ITIMER_REAL, &timer, NULL));
  long rounds = 0;
  for (; time(NULL) < end; rounds++)
    job();
  struct rusage usage;
  NEED(!getrusage(RUSAGE_SELF, &usage));
  printf("%s %ld rounds, preempted %ld times\n", name, rounds, usage.ru_nivcsw);
  exit(0);
}

int main(int argc, char **argv) {
  if (argc < 2)
    return 0;
  program = argv[0];
  time_t end = time(NULL) + strtol(argv[1], NULL, 10) + 1;
  start("fork", do_fork, end);
  start("exec", do_exec, end);
  start("signal", do_signal, end);
  start("socket", do_socket, end);
  start("migrate", do_migrate, end);
  for (int status; wait(&status) > 0;)
    NEED(status == 0);
  return 0;
}
