// The type graph, from which the runtime learns which types are open
// (docs/formats.md). For C, C++ and assembly.
#ifndef HAUBERK_ABI_TYPE_GRAPH_H
#define HAUBERK_ABI_TYPE_GRAPH_H

#define GRAPH_SECTION "hauberk_types"

// A row is this head, then its sources, then its targets.
#define ROW_COUNT_BITS 14
#define ROW_MOST_NODES ((1 << ROW_COUNT_BITS) - 1)
#define ROW_HEAD(kind, sources, targets)                                       \
  (((kind) << ROW_COUNT_BITS | (sources)) << ROW_COUNT_BITS | (targets))

#ifndef __ASSEMBLER__
// NOLINTBEGIN(performance-enum-size): C17 has no way to say it
enum row_kind {
  ROW_PADDING,
  // What the module says of its targets.
  ROW_DEFINES,
  ROW_USES,
  ROW_WATCHES,
  ROW_SHARES,
  ROW_MAKES,
  ROW_RECEIVES,
  // What follows for the targets from the state of a source.
  ROW_REACHES,
  ROW_POINTS_TO,
  ROW_DECLARES,
  ROW_UNDERLIES,
  ROW_EXTENDED_BY,
  ROW_MOVES,
  ROW_IS_HANDED,
  ROW_GIVES,
};
// NOLINTEND(performance-enum-size)
#endif

// The nodes that are no hash. A function pointer's label is a node too.
#define NODE_UNTYPED 1
#define NODE_SENT 2
#define NODE_SHARED_MEMORY 3
#define NODE_PLUGIN 4
#define NODE_COROUTINES 5
#define NODE_WITHOUT_RTTI 6

// Hardened code defines this symbol only where libc is hardened.
#define GRAPH_LIBC_SYMBOL "__libc_start_main"

#endif
