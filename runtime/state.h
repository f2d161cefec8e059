// All that a module's runtime keeps and goes by, apart from the key. It has a
// page of its own, which is read-only once the module has started.
#ifndef HAUBERK_STATE_H
#define HAUBERK_STATE_H

#include "destination.h"
#include "layout.h"
#include "module.h"

#include <stdatomic.h>

#pragma GCC visibility push(hidden)

// Ways into the store, for the assembly and for hardened code. Before the
// runtime starts they find nothing.
struct short_cuts {
  const void *hints, *buckets;
  atomic_size_t bucket_mask;
};

struct __attribute__((aligned(KEY_PAGE_SIZE))) state {
  // Their place, unless state.c gives them another.
  struct short_cuts room_for_short_cuts;
  // Values in these need no search to be known as code. Until start-up is over,
  // the first holds every value.
  struct code_range own_code, program_code;
  // False until they are known.
  struct abilities abilities;
  bool started;

  struct store *store;
  // It goes by the name that lent_sites.h gives it.
  uintptr_t lent_sites;
  const struct lasting_modules *lasting_modules;
  struct module self;
  // What libc_loader.h needs to find a module with no lock, or 0.
  size_t loader_clue;
  // malloc_usable_size, if it belongs to this module's realloc.
  size_t (*usable_size)(void *);
  size_t page_size;
  struct destination destination;
};

extern struct state __hauberk_state;
extern struct short_cuts __hauberk_short_cuts;

// The kernel's. It is known once the module has its key.
static inline size_t page_size(void) {
  return KEY_PAGE_SIZE == SMALLEST_PAGE_SIZE ? SMALLEST_PAGE_SIZE
                                             : __hauberk_state.page_size;
}

// Runs once relocation is over. Does nothing after its first time.
void __hauberk_start(void);

// Makes the page of some state read-only.
void __hauberk_freeze(const void *page);

#pragma GCC visibility pop

#endif
