// The guard of signals takes over from itself when a second signal lands before
// it has blocked them: at each instruction, also once those are in a stub.
// RUN: %fresh
// RUN: hauberk-cc -O2 -D_GNU_SOURCE -fno-hauberk-guard=signal-stacks %s -o program
// RUN: ./program && run-signed program
//
// The control: a guard that still watches the old range does not take over.
// RUN: signed/program && undo-references.py signed/program
// RUN: ! signed/program 2> complaint && grep taken_over complaint
#include "testing.h"

#include <signal.h>
#include <sys/syscall.h>

enum { TRAP_FLAG = 1 << 8, SET_SIZE = 8 };
__attribute__((visibility("hidden"))) extern const char __hauberk_signal_run[];
__attribute__((used)) static void *guard;
static volatile int to_skip, was_last, taken_over, handled;

// The kernel is given these two directly. The first steps into the guard.
__attribute__((naked)) static void start_stepping(void) {
  __asm__("pushf; orw %0, (%%rsp); popf; jmp *%1"
          :
          : "i"(TRAP_FLAG), "m"(guard));
}

__attribute__((used)) static int lets_pass(greg_t *saved) {
  was_last = saved[REG_RAX] == SYS_rt_sigprocmask;
  if (to_skip-- > 0 && !was_last)
    return 1;
  saved[REG_EFL] &= ~TRAP_FLAG;
  return 0;
}

// The second lets some steps pass, and then hands its signal to the guard.
__attribute__((naked)) static void gate(void) {
  __asm__("push %%rdi; push %%rsi; push %%rdx; lea %c0(%%rdx), %%rdi;"
          "call lets_pass; pop %%rdx; pop %%rsi; pop %%rdi;"
          "test %%eax, %%eax; jnz 1f; jmp *%1; 1: ret"
          :
          : "i"(__builtin_offsetof(ucontext_t, uc_mcontext.gregs)), "m"(guard));
}

static void handle(int number, siginfo_t *info, void *context) {
  greg_t next = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
  handled += number == SIGUSR1 && info->si_signo == SIGUSR1;
  taken_over += number == SIGTRAP && next == (greg_t)__hauberk_signal_run;
}

static void install(int number, void (*entry)(void)) {
  struct sigaction wanted = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO};
  void *action[4];
  EXPECT(sigaction(number, &wanted, NULL) == 0);
  EXPECT(syscall(SYS_rt_sigaction, number, NULL, action, SET_SIZE) == 0);
  guard = action[0];
  action[0] = (void *)entry;
  EXPECT(syscall(SYS_rt_sigaction, number, action, NULL, SET_SIZE) == 0);
}

int main(void) {
  install(SIGUSR1, start_stepping);
  install(SIGTRAP, gate);
  int rounds = 0;
  while (!was_last) {
    to_skip = rounds++;
    EXPECT(raise(SIGUSR1) == 0 && handled == rounds && taken_over == rounds);
  }
  EXPECT(rounds > 10);
  return 0;
}
