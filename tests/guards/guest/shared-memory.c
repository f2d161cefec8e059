// A child that shares its parent's memory has handlers and an alternate stack
// of its own, however many such children there are.
// REQUIRES: !qemu-user
// RUN: CASES='vfork clone' each-link runs %t %s
#include "signals.h"

#include <sched.h>
#include <sys/wait.h>

enum { STACK_SIZE = 64 << 10, CHILDREN = 100 };
static char parents_stack[STACK_SIZE], childs_stack[STACK_SIZE];
static volatile int ran;

// Each handler notes its own index. There are more than the guard has entry
// points.
#define TEN(X, a)                                                              \
  X(a##0)                                                                      \
  X(a##1) X(a##2) X(a##3) X(a##4) X(a##5) X(a##6) X(a##7) X(a##8) X(a##9)
#define EACH(X) TEN(X, ) TEN(X, 1) TEN(X, 2) TEN(X, 3) TEN(X, 4)
#define DEFINE(index)                                                          \
  static void handler##index(int number) {                                     \
    ran = number == SIGUSR1 ? (index) : -1;                                    \
  }
#define NAME(index) handler##index,
EACH(DEFINE)
static const sighandler_t handlers[] = {EACH(NAME)};
enum { HANDLERS = sizeof handlers / sizeof *handlers };

static void install(size_t index, int flags, char *stack) {
  struct sigaction action = {.sa_handler = handlers[index], .sa_flags = flags};
  EXPECT(sigaction(SIGUSR1, &action, NULL) == 0);
  stack_t wanted = {.ss_sp = stack, .ss_size = STACK_SIZE};
  EXPECT(sigaltstack(&wanted, NULL) == 0);
}

static void expect(size_t index, int flags, const char *stack) {
  ran = -1;
  EXPECT(kill(getpid(), SIGUSR1) == 0 && ran == (int)index);
  struct sigaction action;
  EXPECT(sigaction(SIGUSR1, NULL, &action) == 0);
  EXPECT(action.sa_handler == handlers[index]);
  EXPECT((action.sa_flags & (SA_ONSTACK | SA_NODEFER | SA_SIGINFO)) == flags);
  stack_t found;
  EXPECT(sigaltstack(NULL, &found) == 0 && found.ss_sp == stack);
}

static int child(void *index) {
  install((size_t)index, SA_ONSTACK | SA_NODEFER, childs_stack);
  expect((size_t)index, SA_ONSTACK | SA_NODEFER, childs_stack);
  _exit(0);
}

NOINLINE static pid_t start_child(char how, size_t index) {
  _Alignas(16) static char stack[STACK_SIZE];
  if (how == 'c')
    return clone(child, stack + sizeof stack, CLONE_VM | SIGCHLD,
                 (void *)index);
  // NOLINTBEGIN(*vfork,*Vfork,*unsafe-functions)
  pid_t id = vfork();
  return id ? id : child((void *)index);
  // NOLINTEND(*vfork,*Vfork,*unsafe-functions)
}

int main(int argc, char **argv) {
  for (size_t own = 0; own < HANDLERS; own += HANDLERS - 1) {
    install(own, 0, parents_stack);
    for (size_t i = 0; i < CHILDREN; ++i) {
      int status = 1;
      pid_t id = start_child(argv[argc - 1][0], i % HANDLERS);
      EXPECT(waitpid(id, &status, 0) == id && status == 0);
      expect(own, 0, parents_stack);
    }
  }
  return 0;
}
