// The process's one store of tags. It is writable, and nothing in it is
// trusted: an intruder who changes it can only make valid pointers invalid, or
// put back a tag that the process made earlier.
#ifndef HAUBERK_POINTERS_STORE_H
#define HAUBERK_POINTERS_STORE_H

#include "pointers/abi.h"
#include "pointers/store_layout.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

enum { WORD = 8, FACT_LEVELS = 12 };

// Code pointers have plane 0. Signed data may be smaller than a word, so it has
// a plane for each position in one.
enum { POINTER_PLANE, FIRST_DATA_PLANE, PLANES = FIRST_DATA_PLANE + WORD };

typedef _Atomic uint64_t entry;
typedef void *_Atomic lazy_pointer;
typedef uint64_t __attribute__((aligned(1), may_alias)) any_word;

struct hints {
  _Atomic uint8_t signed_pages[HINTS_SIZE], tagged_lines[HINTS_SIZE];
};

// Follows the anchor. Modules of every release that has this version of the key
// page share it.
struct store {
  lazy_pointer planes[PLANES];
  lazy_pointer facts[FACT_LEVELS];
  lazy_pointer leaf_chunk;
  struct hints hints;
};

// Starts the runtime if need be.
struct store *__hauberk_store(void);
// Fills in this module's state.
void __hauberk_attach_store(uintptr_t anchor);

// Zeroed memory. Ends the process, with the reason, if there is none.
void *__hauberk_map(size_t size);
void *__hauberk_map_first(lazy_pointer *place, size_t size);
// What `place` points to, after mapping it if it was null.
static inline void *map_once(lazy_pointer *place, size_t size) {
  void *memory = *place;
  return memory ? memory : __hauberk_map_first(place, size);
}

// 0 if the slot has none.
uint64_t __hauberk_read_entry(int plane, uintptr_t slot);
void __hauberk_write_entry(int plane, uintptr_t slot, uint64_t value);

// Calls `visit` for each entry of a pointer that lies wholly in the range.
typedef void entry_visitor(uintptr_t slot, uint64_t entry, void *argument);
void __hauberk_each_entry(uintptr_t start, size_t size, bool downwards,
                          entry_visitor *visit, void *argument);

#pragma GCC visibility pop

#endif
