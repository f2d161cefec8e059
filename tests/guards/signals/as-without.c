// Handlers, their flags, masks and stacks behave as they do without the guard.
// RUN: each-link runs %t %s
#include "signals.h"

#include <errno.h>
#include <setjmp.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#ifdef __GLIBC__
#include <execinfo.h>
#else
#define backtrace(frames, most) ((void)(frames), 0)
#endif

enum {
  LIBC_RESTORER = 0x4000000,
  ALTERNATE_SIZE = 64 << 10,
  QUEUED = 20,
  LONG_QUEUE = 100
};
static char alternate[ALTERNATE_SIZE];
static sigjmp_buf way_out;

static unsigned long blocked(void) {
  sigset_t now;
  sigprocmask(SIG_BLOCK, NULL, &now);
  return now.__val[0];
}

static void describe(int number, siginfo_t *info, void *context) {
  stack_t stack;
  sigaltstack(NULL, &stack);
  const ucontext_t *saved = context;
  printf("signal %d, value %d, blocked %lx and %lx, stack %d %zu %d\n", number,
         info->si_code == SI_QUEUE ? info->si_value.sival_int : -1, blocked(),
         saved->uc_sigmask.__val[0], stack.ss_flags, saved->uc_stack.ss_size,
         (uintptr_t)&stack - (uintptr_t)alternate < sizeof alternate);
}

static void show_action(int number) {
  struct sigaction old;
  EXPECT(sigaction(number, NULL, &old) == 0);
  printf("action %d %d, flags %x, mask %lx\n", old.sa_sigaction == describe,
         old.sa_handler == SIG_DFL, old.sa_flags & ~LIBC_RESTORER,
         old.sa_mask.__val[0]);
}

static void flags(void) {
  static const unsigned each[] = {
      0,          SA_NODEFER, SA_RESETHAND, SA_RESETHAND | SA_NODEFER,
      SA_RESTART, SA_ONSTACK};
  for (size_t i = 0; i < sizeof each / sizeof *each; ++i) {
    struct sigaction action = {.sa_sigaction = describe,
                               .sa_flags = (int)(SA_SIGINFO | each[i])};
    sigaddset(&action.sa_mask, SIGTERM);
    EXPECT(sigaction(SIGUSR1, &action, &action) == 0);
    show_action(SIGUSR1);
    raise(SIGUSR1);
    show_action(SIGUSR1);
  }
  struct sigaction action = {.sa_sigaction = describe};
  EXPECT(sigaction(SIGKILL, &action, NULL) == -1 && errno == EINVAL);
  EXPECT(sigaction(NSIG, &action, NULL) == -1 &&
         signal(-1, SIG_IGN) == SIG_ERR);
}

// The kernel piles up their frames before the first handler starts.
static void many_at_once(void) {
  sigset_t all, none, before;
  sigfillset(&all);
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &all, &before);
  for (int i = 0; i < QUEUED; ++i) {
    int number = SIGRTMIN + i / 2;
    handle(number, describe,
           SA_SIGINFO | (i == QUEUED / 2 + 1 ? SA_ONSTACK : 0));
    sigqueue(getpid(), number, (union sigval){.sival_int = i});
  }
  sigaddset(&none, SIGHUP);
  sigsuspend(&none);
  sigprocmask(SIG_SETMASK, &before, NULL);
}

// Each of these interrupts the one before.
static void long_queue(void) {
  sigset_t two;
  sigemptyset(&two);
  for (int number = SIGRTMIN; number < SIGRTMIN + 2; ++number) {
    handle(number, describe, SA_SIGINFO | SA_NODEFER);
    sigaddset(&two, number);
  }
  sigprocmask(SIG_BLOCK, &two, NULL);
  for (int i = 0; i < LONG_QUEUE; ++i)
    sigqueue(getpid(), SIGRTMIN + !!i, (union sigval){.sival_int = i});
  sigprocmask(SIG_UNBLOCK, &two, NULL);
}

static void large_frame(int number, siginfo_t *info, void *context) {
  char buffer[512 << 10];
  memset(buffer, number, sizeof buffer);
  __asm__ volatile("" : : "r"(buffer) : "memory");
  describe(number, info, context);
}

// libc saves and restores this action by itself.
static void across_system(void) {
  handle(SIGINT, describe, SA_SIGINFO);
  // NOLINTNEXTLINE(bugprone-command-processor)
  EXPECT(system("exit 0") == 0);
  raise(SIGINT);
  fflush(stdout);
  if (fork() == 0)
    exit(raise(SIGINT));
  wait(NULL);
}

static void change_stack(int number, siginfo_t *info, void *context) {
  stack_t *saved = &((ucontext_t *)context)->uc_stack;
  if (number == SIGUSR1)
    EXPECT(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
  else
    saved->ss_size -= info->si_signo;
}

// A handler's return sets the alternate stack that its context holds.
static void stack_after_return(void) {
  for (int number = SIGUSR1; number <= SIGUSR2; number += SIGUSR2 - SIGUSR1) {
    handle(number, change_stack, SA_SIGINFO);
    raise(number);
    stack_t stack;
    EXPECT(sigaltstack(NULL, &stack) == 0);
    printf("stack of %zu bytes\n", stack.ss_size);
  }
}

static void count_frames(int number) {
  void *frames[32];
  // NOLINTNEXTLINE(bugprone-signal-handler)
  printf("signal %d has %d frames\n", number, backtrace(frames, 32));
}

static void leave(int number, siginfo_t *info, void *context) {
  describe(number, info, context);
  siglongjmp(way_out, 1);
}

NOINLINE static int overflow(int depth) {
  return depth < 0 ? 0 : OPAQUE(overflow(depth + 1)) + 1;
}

int main(void) {
  flags();
  many_at_once();
  long_queue();
  handle(SIGUSR1, large_frame, SA_SIGINFO | SA_ONSTACK);
  raise(SIGUSR1);
  stack_t stack = {.ss_sp = alternate, .ss_size = 1};
  EXPECT(sigaltstack(&stack, NULL) == -1 && errno == ENOMEM);
  stack.ss_size = sizeof alternate;
  EXPECT(sigaltstack(&stack, &stack) == 0 && stack.ss_flags == SS_DISABLE);
  flags();
  many_at_once();
  across_system();
  stack_after_return();
  signal(SIGUSR2, count_frames);
  raise(SIGUSR2);

  handle(SIGSEGV, leave, SA_SIGINFO | SA_ONSTACK);
  EXPECT(setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20}) == 0);
  for (volatile int i = 0; i < 2; ++i)
    if (!sigsetjmp(way_out, 1))
      overflow(0);
  printf("blocked %lx\n", blocked());
  return 0;
}
