// Which symbols hardened modules share with unhardened ones.
#ifndef HAUBERK_POINTERS_SHARING_H
#define HAUBERK_POINTERS_SHARING_H

#include "pointers/graph.h"

#pragma GCC visibility push(hidden)

// Marks the nodes of the members' dynamic symbols.
void __hauberk_find_shared_symbols(const struct graph *);

// After that: marks the exports whose names an unhardened module spells out for
// dlsym, and the node of plugins. It needs all modules of the process.
void __hauberk_find_lookups(const struct graph *);

#pragma GCC visibility pop

#endif
