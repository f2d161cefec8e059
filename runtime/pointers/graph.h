// The type graphs of some modules, joined (docs/formats.md).
#ifndef HAUBERK_POINTERS_GRAPH_H
#define HAUBERK_POINTERS_GRAPH_H

#include "abi/pointers.h"
#include "module.h"

#pragma GCC visibility push(hidden)

// A module of the process. An unhardened one has no rows.
struct member {
  struct module module;
  const uint32_t *rows;
  size_t words;
  // Whether the program started with it, and whether it is the program.
  bool is_lasting, is_program;
};

// It leaves the last two fields false.
struct member __hauberk_member_for(const struct module *);

// Whether a hardened module has C++ that was built with -fno-rtti, or objects
// that are not hardened.
bool __hauberk_may_lack_rtti(const struct member *);

// Whether `fits` is true for the name of any dynamic symbol, defined or not.
bool __hauberk_any_symbol(const struct module *,
                          bool (*fits)(const char *name, uint32_t argument),
                          uint32_t argument);

enum node_state {
  OPEN = 1 << 0,
  VISIBLE = 1 << 1,
  OWNED = 1 << 2,
  POINTED_TO = 1 << 3,
  PUBLIC = 1 << 4,
  DEFINED = 1 << 5,
  USED = 1 << 6,
  WATCHED = 1 << 7,
  MADE = 1 << 8,
  // As a dynamic symbol of a hardened module, and of the hardened program.
  IMPORTED = 1 << 9,
  EXPORTED = 1 << 10,
  OF_PROGRAM = 1 << 11,
  // An unhardened module exports it.
  PROVIDED = 1 << 12,
  UNMADE = 1 << 13,
};

struct node {
  uint32_t number;
  uint16_t state;
  // More bits of a dynamic symbol's name, to tell it from a stranger's.
  uint16_t print;
};

// A name's node, and its print.
struct name_hash {
  uint32_t number;
  uint16_t print;
};

static inline void hash_next(struct name_hash *hash, char next) {
  hash->number = (hash->number ^ (uint8_t)next) * NAME_HASH_PRIME;
  hash->print += hash->number >> 16;
}

static inline struct name_hash hash_of(const char *name) {
  struct name_hash hash = {NAME_HASH_BASIS, 0};
  while (*name)
    hash_next(&hash, *name++);
  return hash;
}

struct graph {
  const struct member *members;
  size_t member_count;
  // A hash table. Its size is a power of two.
  struct node *nodes;
  size_t size;
  // Whether a type that no member makes is taken to be unhardened code's.
  bool has_all_makers;
};

// Enters all nodes, with what the rows say of them outright.
struct graph __hauberk_join_graphs(const struct member *, size_t count);
void __hauberk_free_graph(const struct graph *);

// Null if no row names it.
struct node *__hauberk_find_node(const struct graph *, uint32_t number);

// Whether the members have no unhardened code at all, not even libc's.
bool __hauberk_is_wholly_hardened(const struct graph *);

// Follows the rows until nothing more opens.
void __hauberk_settle_graph(const struct graph *);

// Marks the nodes of the members' dynamic symbols.
void __hauberk_find_shared_symbols(const struct graph *);

// After that: marks the exports whose names an unhardened module spells out for
// dlsym, and the node of plugins. It needs all modules of the process.
void __hauberk_find_lookups(const struct graph *);

#pragma GCC visibility pop

#endif
