// All that a module's runtime keeps and goes by, apart from the key. It has a
// page of its own, which is read-only once the module has started.
#ifndef HAUBERK_STATE_H
#define HAUBERK_STATE_H

#include "layout.h"
#include "pointers/store.h"

#pragma GCC visibility push(hidden)

struct __attribute__((aligned(KEY_PAGE_SIZE))) state {
  // Short cuts into the store, for the assembly and for hardened code. Before
  // the runtime starts they find nothing.
  struct hints *hints;
  lazy_pointer *_Atomic regions;
  atomic_size_t region_count;

  struct store *store;
  bool started;
};

extern struct state __hauberk_state;

// Runs once relocation is over. Does nothing after its first time.
void __hauberk_start(void);

// Makes the page of some state read-only.
void __hauberk_freeze(const void *page);

#pragma GCC visibility pop

#endif
