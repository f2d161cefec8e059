// A constant string is covered by its content, up to the end of the call.
// RUN: clang -O1 -D_GNU_SOURCE %s -o %t
// RUN: rm -rf %t.d && mkdir %t.d && cd %t.d && mkfifo queue && touch other
// RUN: traced %t honest
//
// RUN: diverted %t changed
// RUN: refused access traced %t changed | grep 'wrong signature'
// RUN: diverted %t another
// RUN: refused access traced %t another | grep 'wrong signature'
//
// The right text, but where another thread could swap it after the check.
// RUN: diverted %t writable
// RUN: refused access traced %t writable | grep 'covered string'
// RUN: diverted %t own-file
// RUN: refused access traced %t own-file | grep 'covered string'
//
// Nor can that thread make the string writable while the call lasts.
// RUN: diverted %t swapped
// RUN: traced %t swapped | grep -x waited
#include "tracing.h"
#include <pthread.h>
#include <stdatomic.h>

extern char name[];
__asm__(
    ".section .rodata\n .p2align 12\n name: .asciz \"queue\"\n .p2align 12");
SITE(look, "lea name(%rip), %rdi\n xor %esi, %esi",
     "mov $" NUMBER(SYS_access) ", %eax");
SITE(open_queue, "lea name(%rip), %rdi\n xor %esi, %esi",
     "mov $" NUMBER(SYS_open) ", %eax");

static long look_at(const char *path) {
  return enter(past_constants(look), 0, (long)path, F_OK, 0);
}

static void change(void) {
  EXPECT(mprotect(name, 1, PROT_READ | PROT_WRITE) == 0);
  memcpy(name, "other", sizeof "other");
  EXPECT(mprotect(name, 1, PROT_READ) == 0);
}

static atomic_int opener, changer, changed;

static void *opening(void *unused) {
  opener = gettid();
  EXPECT(open_queue() >= 0);
  return unused;
}

static void *changing(void *unused) {
  changer = gettid();
  change();
  changed = 1;
  for (;;)
    pause();
  return unused;
}

static void start(void *(*routine)(void *), const atomic_int *id) {
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, routine, NULL) == 0);
  while (!*id)
    sched_yield();
}

static int swap_during_call(void) {
  start(opening, &opener);
  await_sleep(opener);
  start(changing, &changer);
  // The tracer serves all these calls, and the other thread's not once.
  for (int held = 0; held < 200; held = state(changer) == 't' ? held + 1 : 0)
    if (changed)
      marker();
  EXPECT(open("./queue", O_WRONLY) >= 0);
  while (!changed)
    sched_yield();
  return puts("waited") < 0;
}

int main(int argc, char **argv) {
  EXPECT(look() == 0 && look_at("queue") == 0);
  char copy[] = "queue";
  if (MODE("changed")) {
    change();
    EXPECT(look() == 0);
  } else if (MODE("another")) {
    EXPECT(look_at("other") == 0);
  } else if (MODE("writable")) {
    EXPECT(look_at(copy) == 0);
  } else if (MODE("own-file")) {
    EXPECT(look_at(plant(copy, 0, NULL)) == 0);
  } else {
    return MODE("swapped") ? swap_during_call() : 0;
  }
  marker();
}
