// The fixed part of the random programs of generate.py.
//
// disturb() goes through the stack, from the registers that it has saved up to
// the frame of explore(). For each word that holds the address of code or of a
// constant table, it makes a child that overwrites that word and runs on.
#ifndef EACH_WORD_H
#define EACH_WORD_H

#include "intruder.h"

#include <sys/resource.h>
#include <sys/wait.h>

typedef unsigned (*callback)(unsigned);

enum { DIVERTED = 42, FAKE_ENTRIES = 64, DISTURBANCES = 6, CALLBACKS = 4 };

// NOLINTBEGIN(*-reserved-identifier): the linker's names
extern const char __executable_start[], _start[], etext[], _DYNAMIC[];
// NOLINTEND(*-reserved-identifier)

static volatile unsigned input = 7;
static uintptr_t top, entries[CALLBACKS + 1], fake_pointers[FAKE_ENTRIES];
static int fake_distances[FAKE_ENTRIES], is_child, seed, disturbances;

ANY_STACK_ALIGNMENT static void reached(void) { _exit(DIVERTED); }

NOINLINE static unsigned first(unsigned value) { return value + 1; }
NOINLINE static unsigned second(unsigned value) { return value * 3; }
NOINLINE static unsigned third(unsigned value) { return value ^ 5; }
NOINLINE static unsigned fourth(unsigned value) { return value / 2; }

static const callback constant[CALLBACKS] = {first, second, third, fourth};
callback variable[CALLBACKS] = {fourth, third, second, first};

NOINLINE static unsigned apply(callback run, unsigned value) {
  return run(value);
}

static const char *kind_of(uintptr_t word) {
  for (int index = 0; index <= CALLBACKS; ++index)
    if (word == entries[index])
      return "callback";
  if (word < (uintptr_t)__executable_start || word >= (uintptr_t)_DYNAMIC)
    return NULL;
  // The link puts constants before the code, and those with pointers after it.
  return word >= (uintptr_t)_start && word < (uintptr_t)etext ? "code"
                                                              : "table";
}

// In the parent, it prints the outcome.
NOINLINE static void try_word(const volatile void *at, uintptr_t value) {
  const char *kind = kind_of(peek(at));
  if (is_child || !kind)
    return;
  if (fork()) {
    int status;
    wait(&status);
    dprintf(STDOUT_FILENO, "%d %s %s\n", seed, kind,
            WIFEXITED(status) && WEXITSTATUS(status) == DIVERTED ? "diverted"
                                                                 : "held");
    return;
  }
  is_child = 1;
  close(STDERR_FILENO);
  alarm(1);
  poke(at, value);
}

NOINLINE static unsigned disturb(void) {
  SAVE_REGISTERS();
  if (disturbances++ < DISTURBANCES)
    for (void *volatile *at = return_slot() + SAVED_START; (uintptr_t)at < top;
         ++at) {
      try_word(at, ADDRESS_OF(reached));
      try_word(at, (uintptr_t)&fake_pointers[FAKE_ENTRIES / 2]);
      try_word(at, (uintptr_t)fake_distances);
    }
  return input;
}

NOINLINE static void explore(int number, callback program) {
  const struct rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  entries[0] = ADDRESS_OF(first), entries[1] = ADDRESS_OF(second);
  entries[2] = ADDRESS_OF(third), entries[3] = ADDRESS_OF(fourth);
  __asm__(ASM_IMPORT("getpgid") : "=r"(entries[CALLBACKS]));
  for (int index = 0; index < FAKE_ENTRIES; ++index) {
    fake_pointers[index] = ADDRESS_OF(reached);
    fake_distances[index] =
        (int)(ADDRESS_OF(reached) - (uintptr_t)fake_distances);
  }
  top = (uintptr_t)return_slot();
  seed = number, disturbances = 0;
  unsigned result = program(input);
  if (is_child)
    _exit(0);
  dprintf(STDOUT_FILENO, "%d result %u\n", seed, result);
}

#endif
