// A handler with SA_SIGINFO may edit its context.
// RUN: each-link runs %t %s
// RUN: %if x86_64 %{ hauberk-cc -O2 -D_GNU_SOURCE %s -o %t && qemu-x86_64 %t | diff %t.expected - %}
#include "signals.h"

#include <stddef.h>
#include <string.h>

enum { ANSWER = 42, STACK_WORDS = 8192 };

static void emulate(int number, siginfo_t *info, void *context) {
  greg_t *saved = registers_of(context);
  saved[PC] += number == info->si_signo ? UNDEFINED_SIZE : 0;
  saved[RESULT] = ANSWER;
  saved[SECOND_RESULT] = (greg_t)nothing;
  set_vector(context, 0, ANSWER);
  sigaddset(&((ucontext_t *)context)->uc_sigmask, SIGHUP);
}

NOINLINE static void emulated(void) {
  register long result __asm__(RESULT_REGISTER) = 0;
  register void *function __asm__(SECOND_RESULT_REGISTER) = NULL;
  register int vector __asm__(FIRST_VECTOR) = 0;
  __asm__ volatile(ASM_UNDEFINED
                   : "+r"(result), "+r"(function), VECTOR_OPERAND(vector));
  EXPECT(result == ANSWER && vector == ANSWER && function == (void *)nothing);
}

#ifdef __GLIBC__

static ucontext_t home;

static void elsewhere(long argument) {
  printf("elsewhere with %ld\n", argument);
  setcontext(&home);
}

static void redirect(int number, siginfo_t *info, void *context) {
  _Alignas(16) static uint64_t stack[STACK_WORDS];
  greg_t *saved = registers_of(context);
  saved[SP] = (greg_t)&stack[STACK_WORDS] - PUSHED_BY_CALL;
  saved[PC] = (greg_t)elsewhere;
  saved[ARGUMENT] = info->si_signo;
  if (number == SIGUSR2)
    setcontext(context);
}

// As a scheduler does.
static void resume_copy(int number, siginfo_t *info, void *context) {
  static ucontext_t copy;
  memcpy(&copy, context, KERNELS_CONTEXT_SIZE);
  registers_of(&copy)[RESULT] = number - info->si_signo;
  setcontext(&copy);
}

static void raise_and_come_home(int number) {
  volatile int raised = 0;
  getcontext(&home);
  if (!raised++)
    raise(number);
}

#endif

int main(void) {
  handle(SIGILL, emulate, SA_SIGINFO);
  emulated();
  sigset_t now;
  sigprocmask(SIG_BLOCK, NULL, &now);
  EXPECT(sigismember(&now, SIGHUP));

#ifdef __GLIBC__
  handle(SIGUSR1, redirect, SA_SIGINFO);
  handle(SIGUSR2, redirect, SA_SIGINFO);
  raise_and_come_home(SIGUSR1);
  raise_and_come_home(SIGUSR2);
  handle(SIGUSR1, resume_copy, SA_SIGINFO);
  kill(getpid(), SIGUSR1);
#endif
  return 0;
}
