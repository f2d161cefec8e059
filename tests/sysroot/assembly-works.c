// The routines whose assembly was changed or replaced behave as in the plain sysroot.
//
// RUN: %plain_cc -O2 -fno-builtin -static %s -o %t && %t
// RUN: %cc -O2 -fno-builtin -static %s -o %t && %t
//
// The guard of signals asks the kernel whether an address can be read. qemu-user crashes if that lies past
// the end of a mapped file, as musl's loader leaves the gaps between a program's segments.
// RUN: %if !qemu-user %{ %cc -O2 -fno-builtin %s -o %t && %run %t %}
#include "testing.h"

#include <errno.h>
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

static void test_memory(void) {
  static char bytes[600], other[600];
  for (size_t size = 0; size < 280; ++size) {
    for (size_t at = 0; at < sizeof bytes; ++at)
      bytes[at] = (char)at;
    char *place = bytes + size % 16;
    EXPECT(memcpy(other, place, size) == other && !memcmp(other, place, size));
    EXPECT(memmove(place + 3, place, size) == place + 3 &&
           !memcmp(other, place + 3, size));
    EXPECT(memmove(place, place + 3, size) == place &&
           !memcmp(other, place, size));
    place[size] = 0;
    EXPECT(memset(place, 'x', size) == place && strspn(place, "x") == size);
  }
}

static int is_close(long double found, long double wanted) {
  return fabsl(found - wanted) <= 4 * LDBL_EPSILON * wanted;
}

static void test_floats(void) {
  EXPECT(floorl(-2.5L) == -3 && ceill(-2.5L) == -2 && truncl(2.5L) == 2 &&
         exp2l(10) == 1024);
  EXPECT(fabsl(expl(1) - M_E) < 1e-15 && fabsl(expm1l(1) - (M_E - 1)) < 1e-15);
  EXPECT(is_close(exp2l(0.5L), sqrtl(2)) && log2l(8) == 3);
  fenv_t saved;
  EXPECT(!fegetenv(&saved) && !fesetround(FE_UPWARD) &&
         fegetround() == FE_UPWARD);
  EXPECT(!feraiseexcept(FE_OVERFLOW) && fetestexcept(FE_OVERFLOW));
  EXPECT(!feclearexcept(FE_OVERFLOW) && !fetestexcept(FE_OVERFLOW));
  EXPECT(!fesetenv(&saved) && fegetround() == FE_TONEAREST &&
         !fesetenv(FE_DFL_ENV));
}

static void test_returning_twice(void) {
  sigjmp_buf buffer;
  sigset_t set;
  sigemptyset(&set);
  if (!sigsetjmp(buffer, 1)) {
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    siglongjmp(buffer, 1);
  }
  EXPECT(!sigprocmask(SIG_BLOCK, NULL, &set) && !sigismember(&set, SIGUSR1));

  int status;
  // NOLINTNEXTLINE(*vfork,bugprone-unsafe-functions): it is under test
  pid_t child = vfork();
  if (!child)
    _exit(7);
  EXPECT(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
}

enum way { ALREADY_ASKED, IN_CALL, IN_CONDITION, ANYWHERE };
static volatile int is_ready, is_asked;
static void note(void *count) { ++*(int *)count; }
static int cleanups;

static void *be_cancelled(void *way) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  pthread_cleanup_push(note, &cleanups);
  if (*(enum way *)way == ANYWHERE)
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  is_ready = 1;
  while (*(enum way *)way == ANYWHERE ||
         (*(enum way *)way == ALREADY_ASKED && !is_asked))
    opaque_call();
  // Here the cancelled call comes back, to take the mutex again.
  if (*(enum way *)way == IN_CONDITION && !pthread_mutex_lock(&mutex))
    for (;;)
      pthread_cond_wait(&condition, &mutex);
  pause();
  pthread_cleanup_pop(0);
  return NULL;
}

static void test_cancelling(enum way way) {
  pthread_t thread;
  void *result;
  is_ready = is_asked = cleanups = 0;
  EXPECT(!pthread_create(&thread, NULL, be_cancelled, &way));
  do
    usleep(50000);
  while (!is_ready);
  EXPECT(!pthread_cancel(thread));
  is_asked = 1;
  EXPECT(!pthread_join(thread, &result) && result == PTHREAD_CANCELED &&
         cleanups == 1);
}

int main(void) {
  test_memory();
  test_floats();
  test_returning_twice();
  EXPECT(read(-1, NULL, 0) == -1 && errno == EBADF);
  for (enum way way = ALREADY_ASKED; way <= ANYWHERE; ++way)
    test_cancelling(way);
}
