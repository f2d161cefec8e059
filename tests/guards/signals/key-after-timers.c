// After 100,000 timer signals in threads that do little but call, no handler has
// seen the key and no readable memory holds it. Two timers fall together, so
// signals nest too.
// REQUIRES: !pauth
// The emulator gets fewer, and must be told to take them at any instruction.
// RUN: export QEMU_SINGLESTEP=1 QEMU_ONE_INSN_PER_TB=1
// RUN: hauberk-cc -O2 -D_GNU_SOURCE %s -o %t && %t %if qemu-user %{ 2000 %} %else %{ 100000 %} > %t.out
// RUN: grep -x 'in contexts: 0, in memory: 0' %t.out
// RUN: %if x86_64 %{ hauberk-cc -O2 -D_GNU_SOURCE -fno-hauberk-guard=signal-stacks %s -o %t && \
// RUN:   %t 20000 | grep -x 'in contexts: 0, in memory: 0' %}
// RUN: hauberk-cc -O2 -D_GNU_SOURCE -fno-hauberk-guard=signals %s -o %t
// RUN: %t %if qemu-user %{ 2000 %} %else %{ 20000 %} | grep -x 'in contexts: 1, in memory: 1'
#include "find_key.h"
#include "signals.h"

#include <stdatomic.h>
#include <time.h>

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

enum { THREADS = 4, DELAY_NS = 30000, FRAME_BYTES = 4096, DEPTHS = 256 };
static long wanted;
static atomic_long signals, in_key_page;
static atomic_int in_contexts;
static _Thread_local volatile sig_atomic_t pending;
static pthread_barrier_t done;

NOINLINE static int descend(int depth) {
  return depth ? OPAQUE(descend(depth - 1)) + 1 : 0;
}

static void tick(int number, siginfo_t *info, void *context) {
  const greg_t *saved = registers_of(context);
  // Inside the page these hold the key mixed with other words.
  if ((saved[PC] & -PAGE) == (greg_t)__hauberk_key_page) {
    const uint64_t *vector = vector_of(context, MIXED_VECTOR);
    ++in_key_page;
    in_contexts |= vector[0] || vector[1];
#ifdef __x86_64__
    in_contexts |= saved[MIXED] != 0;
#endif
  }
  in_contexts |=
      holds_key(saved, sizeof(gregset_t), 8) ||
      holds_key(vector_of(context, 0), VECTORS * sizeof(__int128), 8);
  signals += number == info->si_signo;
  descend(4);
  __atomic_sub_fetch(&pending, 1, __ATOMIC_RELAXED);
}

// At many depths, so that later frames do not cover all earlier ones.
NOINLINE static void wait_for(timer_t *timers, size_t depth) {
  volatile char padding[FRAME_BYTES * depth + 1];
  padding[0] = 0;
  struct itimerspec once = {.it_value.tv_nsec = DELAY_NS};
  pending = 2;
  for (int i = 0; i < 2; ++i)
    EXPECT(timer_settime(timers[i], 0, &once, NULL) == 0);
  while (pending)
    descend(8 + padding[0]);
}

static void *run(void *unused) {
  timer_t timers[2];
  for (int i = 0; i < 2; ++i) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = i ? SIGPROF : SIGALRM,
                             .sigev_notify_thread_id = gettid()};
    EXPECT(timer_create(CLOCK_MONOTONIC, &event, &timers[i]) == 0);
  }
  while (signals < wanted)
    wait_for(timers, DEPTHS * (wanted - signals) / wanted % DEPTHS);
  // The stacks stay until they have been searched.
  pthread_barrier_wait(&done);
  pause();
  return unused;
}

int main(int argc, char **argv) {
  wanted = strtol(argv[argc - 1], NULL, 10);
  read_key();
  handle(SIGALRM, tick, SA_SIGINFO);
  handle(SIGPROF, tick, SA_SIGINFO);
  pthread_barrier_init(&done, NULL, THREADS + 1);
  pthread_t thread;
  pthread_attr_t roomy;
  pthread_attr_init(&roomy);
  pthread_attr_setstacksize(&roomy, 8 << 20);
  for (int i = 0; i < THREADS; ++i)
    EXPECT(pthread_create(&thread, &roomy, run, NULL) == 0);
  pthread_barrier_wait(&done);
  EXPECT(in_key_page > wanted / 100);
  printf("in contexts: %d, in memory: %d\n", in_contexts, memory_holds_key());
  return 0;
}
