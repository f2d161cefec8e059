// Every kind of child runs, and is held to the same rules.
// REQUIRES: namespaces
// RUN: clang -O1 -D_GNU_SOURCE %s -o %t
// RUN: traced %t honest
//
// RUN: for kind in thread fork vfork spawn exec daemon; do \
// RUN:   diverted %t $kind || exit 1; \
// RUN:   { traced %t $kind 2>&1 || true; } | FileCheck %s || exit 1; \
// RUN: done
// CHECK-NOT: diverted
// CHECK: hauberk: unsigned system call getpid at /memfd:planted{{.*}}: killed
// CHECK-NOT: diverted
//
// A child that would not be traced is not made.
// RUN: diverted %t untraced
// RUN: traced %t untraced | grep -x 'Operation not permitted'
// RUN: traced %t untraced3 | grep -x 'Function not implemented'
#include "tracing.h"
#include <linux/sched.h>
#include <pthread.h>
#include <spawn.h>

static const char *planted;
static char *again[] = {NULL, "nothing", NULL};

static int act(void *unused) {
  (void)unused;
  if (!planted)
    return getppid() < 0;
  EXPECT(enter(planted, SYS_getpid, 0, 0, 0) == getpid());
  marker();
  return 1;
}

static void *acting(void *unused) {
  EXPECT(act(unused) == 0);
  return unused;
}

static void *executing(void *unused) {
  EXPECT(execv(again[0], again) == 0);
  return unused;
}

static void in_thread(void *(*routine)(void *)) {
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, routine, NULL) == 0);
  EXPECT(pthread_join(thread, NULL) == 0);
}

static int by_fork(void) {
  pid_t child = fork();
  if (child == 0)
    _exit(act(NULL));
  return status_of(child);
}

static int by_vfork(void) {
  // NOLINTBEGIN(*vfork,*Vfork,*unsafe-functions): the child leaves the stack alone.
  pid_t child = vfork();
  if (child == 0)
    _exit(act(NULL));
  // NOLINTEND(*vfork,*Vfork,*unsafe-functions)
  return status_of(child);
}

static int by_spawn(void) {
  pid_t child = 0;
  EXPECT(posix_spawn(&child, again[0], NULL, NULL, again, environ) == 0);
  return status_of(child);
}

static void *busy(void *unused) {
  for (int round = 0; round < 5; ++round) {
    in_thread(acting);
    EXPECT(by_fork() == 0 && by_vfork() == 0);
  }
  return unused;
}

// The first process is gone before its child acts.
static int as_daemon(void) {
  pid_t first = getpid();
  if (fork() != 0)
    return 0;
  EXPECT(setsid() > 0);
  while (getppid() == first)
    sched_yield();
  return act(NULL);
}

static int outcome(long child) {
  return child < 0 ? puts(strerror(errno)) < 0 : status_of((pid_t)child);
}

int main(int argc, char **argv) {
  again[0] = argv[0];
  if (MODE("nothing"))
    return 0;
  if (MODE("honest")) {
    pthread_t threads[4];
    for (int i = 0; i < 4; ++i)
      EXPECT(pthread_create(&threads[i], NULL, busy, NULL) == 0);
    for (int i = 0; i < 4; ++i)
      EXPECT(pthread_join(threads[i], NULL) == 0);
    EXPECT(by_spawn() == 0);
    in_thread(executing);
    return 1;
  }

  planted = plant(SYSCALL_RET, 0, NULL);
  again[1] = "thread";
  if (MODE("thread"))
    in_thread(acting);
  if (MODE("exec"))
    in_thread(executing);
  if (MODE("untraced")) {
    _Alignas(16) static char stack[1 << 16];
    return outcome(clone(act, stack + sizeof stack, CLONE_UNTRACED, NULL));
  }
  if (MODE("untraced3")) {
    struct clone_args arguments = {.flags = CLONE_UNTRACED};
    long child = syscall(SYS_clone3, &arguments, sizeof arguments);
    return child == 0 ? act(NULL) : outcome(child);
  }
  if (MODE("daemon"))
    return as_daemon();
  return MODE("fork") ? by_fork() : MODE("vfork") ? by_vfork() : by_spawn();
}
