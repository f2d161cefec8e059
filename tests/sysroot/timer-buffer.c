// The jmp_buf that libc itself keeps above a timer's callback is guarded, in libc.so too.
//
// RUN: %plain_cc -O2 %s -o %t.plain && diverted %plain_run %t.plain
// RUN: %cc -O2 %s -o %t && CORRUPT='jump buffer' stopped %run %t
// RUN: %run %t intact | grep -x 'ran twice'
// RUN: %cc -O2 -static %s -o %t && CORRUPT='jump buffer' stopped %t
#include "testing.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

// Where the buffer has the place to go on at, in words from its stack pointer.
#ifdef __x86_64__
#define PLACE 1
#else
#define PLACE (-2)
#endif

static void on_timer(union sigval is_intact) {
  static int runs;
  if (++runs == 2)
    _exit(write(STDOUT_FILENO, "ran twice\n", 10) < 0);
  void *volatile *stack = END_OF_FRAME();
  for (int index = 0; index < 80 && !is_intact.sival_int; ++index)
    if (stack[index] == (void *)stack)
      stack[index + PLACE] = (void *)ADDRESS_OF(marker);
  pthread_exit(NULL);
}

int main(int count, char **arguments) {
  (void)arguments;
  struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                           .sigev_value.sival_int = count > 1};
  event.sigev_notify_function = on_timer;
  timer_t timer;
  struct timespec soon = {.tv_nsec = 10000000};
  EXPECT(!timer_create(CLOCK_MONOTONIC, &event, &timer));
  EXPECT(!timer_settime(timer, 0, &(struct itimerspec){soon, soon}, NULL));
  sleep(20);
  return 1;
}
