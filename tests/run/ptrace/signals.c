// Signals, restarted calls, job control and registers are as without a tracer.
// RUN: clang -O1 -D_GNU_SOURCE %s -o %t
// RUN: %t
// RUN: traced %t
#include "tracing.h"
#include <poll.h>
#include <signal.h>
#include <time.h>

static int ends[2];

static void feed(int signal) {
  (void)signal;
  EXPECT(write(ends[1], "a", 1) == 1);
}

// A read that a handler interrupts, and that must keep all its registers.
static long interrupted_read(int signal, int flags) {
  struct sigaction action = {.sa_handler = feed, .sa_flags = flags};
  EXPECT(sigaction(signal, &action, NULL) == 0);
  if (fork() == 0) {
    await_sleep(getppid());
    _exit(kill(getppid(), signal));
  }
  char byte = 0;
  long rax = SYS_read, rdi = ends[0], rsi = (long)&byte, rdx = 1;
  register long r10 __asm__("r10") = 10;
  register long r8 __asm__("r8") = 8;
  register long r9 __asm__("r9") = 9;
  __asm__ volatile("syscall"
                   : "+a"(rax), "+D"(rdi), "+S"(rsi), "+d"(rdx), "+r"(r10),
                     "+r"(r8), "+r"(r9)
                   :
                   : "rcx", "r11", "memory");
  EXPECT(r10 == 10 && r8 == 8 && r9 == 9);
  EXPECT(rdi == ends[0] && rsi == (long)&byte && rdx == 1);
  EXPECT(wait(NULL) > 0);
  return rax;
}

// After a stop, the kernel resumes a poll with restart_syscall.
static void stop_and_continue(void) {
  pid_t child = fork();
  if (child == 0)
    _exit(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 1 << 30) != 1);
  for (int round = 0; round < 2; ++round) {
    await_sleep(child);
    EXPECT(kill(child, SIGSTOP) == 0 && WIFSTOPPED(status_of(child)));
    for (int look = 0; look < 50; ++look)
      EXPECT(state(child) != 'S');
    EXPECT(kill(child, SIGCONT) == 0);
  }
  await_sleep(child);
  feed(0);
  EXPECT(status_of(child) == 0);
}

int main(void) {
  EXPECT(pipe(ends) == 0);
  EXPECT(interrupted_read(SIGUSR1, SA_RESTART) == 1);
  EXPECT(interrupted_read(SIGRTMAX, SA_RESTART) == 1);
  stop_and_continue();
  EXPECT(pipe(ends) == 0);
  EXPECT(interrupted_read(SIGUSR1, 0) == -EINTR);

  // The vDSO has to ask the kernel for this clock.
  struct timespec time;
  EXPECT(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time) == 0);
  EXPECT(clock_getres(CLOCK_PROCESS_CPUTIME_ID, &time) == 0);
}
