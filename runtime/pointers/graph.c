#include "pointers/graph.h"

#include "abi/type_graph.h"
#include "pointers/pool.h"

struct row {
  enum row_kind kind;
  const uint32_t *sources, *targets, *end;
};

// The node's place, or the free one where it belongs.
static struct node *place_of(const struct graph *graph, uint32_t number) {
  for (size_t at = number;; ++at) {
    struct node *place = &graph->nodes[at & (graph->size - 1)];
    if (!place->number || place->number == number)
      return place;
  }
}

struct node *__hauberk_find_node(const struct graph *graph, uint32_t number) {
  struct node *place = place_of(graph, number);
  return place->number ? place : NULL;
}

// Whether `visit` was true for any row.
static bool for_each_row(const struct graph *graph,
                         bool (*visit)(const struct graph *,
                                       const struct row *)) {
  bool any = false;
  for (size_t i = 0; i < graph->member_count; ++i) {
    const uint32_t *rows = graph->members[i].rows;
    for (size_t at = 0, words = graph->members[i].words; at < words;) {
      uint32_t head = rows[at++];
      size_t sources = head >> ROW_COUNT_BITS & ROW_MOST_NODES;
      size_t nodes = sources + (head & ROW_MOST_NODES);
      if (nodes > words - at)
        break;
      any |=
          visit(graph, &(struct row){head >> 2 * ROW_COUNT_BITS, &rows[at],
                                     &rows[at + sources], &rows[at + nodes]});
      at += nodes;
    }
  }
  return any;
}

static bool tells_of_unhardened_objects(const struct graph *graph,
                                        const struct row *row) {
  (void)graph;
  return row->kind == ROW_SHARES;
}

// A hardened libc's loader gives no name to the vDSO, which makes no records.
static bool is_vdso(const struct module *module) {
  return module->name && !*module->name;
}

bool __hauberk_is_wholly_hardened(const struct graph *graph) {
  const struct node *libc =
      __hauberk_find_node(graph, hash_of(GRAPH_LIBC_SYMBOL).number);
  if (!libc || !(libc->state & DEFINED))
    return false;
  for (size_t i = 0; i < graph->member_count; ++i)
    if (!graph->members[i].words && !is_vdso(&graph->members[i].module))
      return false;
  return !for_each_row(graph, tells_of_unhardened_objects);
}

static bool allows_no_rtti(const struct graph *graph, const struct row *row) {
  bool allows = tells_of_unhardened_objects(graph, row);
  for (const uint32_t *number = row->targets; number < row->end; ++number)
    allows |= row->kind == ROW_MAKES && *number == NODE_WITHOUT_RTTI;
  return allows;
}

bool __hauberk_may_lack_rtti(const struct member *member) {
  return for_each_row(&(struct graph){.members = member, .member_count = 1},
                      allows_no_rtti);
}

static unsigned state_of_any(const struct graph *graph, const uint32_t *number,
                             const uint32_t *end) {
  unsigned state = 0;
  for (; number < end; ++number)
    state |= place_of(graph, *number)->state;
  return state;
}

static bool add_state(struct node *node, unsigned state) {
  state |= state & (VISIBLE | OWNED | UNMADE) ? OPEN : 0;
  bool is_new = state & ~node->state;
  node->state |= state;
  return is_new;
}

static bool enter(const struct graph *graph, const struct row *row) {
  static const uint16_t said[1 << (32 - 2 * ROW_COUNT_BITS)] = {
      [ROW_DEFINES] = DEFINED,
      [ROW_USES] = USED,
      [ROW_WATCHES] = WATCHED,
      [ROW_SHARES] = VISIBLE,
      [ROW_MAKES] = MADE};
  for (const uint32_t *number = row->sources; number < row->end; ++number) {
    struct node *node = place_of(graph, *number);
    node->number = *number;
    if (*number && number >= row->targets)
      add_state(node, said[row->kind]);
  }
  return false;
}

struct graph __hauberk_join_graphs(const struct member *members, size_t count) {
  size_t words = 0;
  for (size_t i = 0; i < count; ++i)
    words += members[i].words;
  struct graph graph = {.members = members, .member_count = count, .size = 1};
  while (graph.size <= words + words / 4)
    graph.size *= 2;
  graph.nodes = __hauberk_map(graph.size * sizeof *graph.nodes);
  for_each_row(&graph, enter);
  return graph;
}

void __hauberk_free_graph(const struct graph *graph) {
  __hauberk_unmap(graph->nodes, graph->size * sizeof *graph->nodes);
}

// What a row gives to a target with the state `own`, by its sources' state.
static unsigned gift(enum row_kind kind, unsigned source, unsigned own) {
  unsigned unmade = own & MADE ? 0 : UNMADE;
  unsigned pointed_to = source & VISIBLE ? POINTED_TO | unmade : 0;
  bool is_missing = (own & (IMPORTED | EXPORTED | PROVIDED)) == IMPORTED;
  switch (kind) {
  case ROW_USES:
    return own & DEFINED || is_missing ? 0 : OWNED;
  case ROW_RECEIVES:
    return unmade;
  case ROW_REACHES:
    return source & (VISIBLE | OWNED | unmade);
  case ROW_POINTS_TO:
    return (source & (OWNED | unmade)) | pointed_to;
  case ROW_DECLARES:
    return source & PUBLIC && own & POINTED_TO ? VISIBLE : 0;
  case ROW_UNDERLIES:
    return pointed_to;
  case ROW_EXTENDED_BY:
    return source & OPEN;
  case ROW_MOVES:
    return source & (OPEN | VISIBLE | OWNED | unmade);
  case ROW_GIVES:
    return source & (VISIBLE | OWNED | UNMADE) ? unmade : 0;
  case ROW_IS_HANDED:
    return source & OWNED ? OPEN : 0;
  default:
    return 0;
  }
}

static bool give(const struct graph *graph, enum row_kind kind, unsigned source,
                 uint32_t number) {
  struct node *target = place_of(graph, number);
  return add_state(
      target,
      gift(kind, source, target->state | (graph->has_all_makers ? 0 : MADE)));
}

static bool start_from(const struct graph *graph, const struct row *row) {
  if (row->kind == ROW_DEFINES && row->sources < row->targets &&
      state_of_any(graph, row->targets, row->end) & EXPORTED)
    add_state(place_of(graph, *row->sources), PUBLIC);
  for (const uint32_t *number = row->targets;
       row->kind < ROW_REACHES && number < row->end; ++number)
    give(graph, row->kind, 0, *number);
  return false;
}

static bool follow(const struct graph *graph, const struct row *row) {
  if (row->kind < ROW_REACHES)
    return false;
  unsigned source = state_of_any(graph, row->sources, row->targets);
  bool changed = false;
  for (const uint32_t *number = row->targets;
       source & (OPEN | PUBLIC) && number < row->end; ++number)
    changed |= give(graph, row->kind, source, *number);
  return changed;
}

void __hauberk_settle_graph(const struct graph *graph) {
  for (uint32_t number = NODE_UNTYPED; number <= NODE_SHARED_MEMORY; ++number) {
    struct node *always = __hauberk_find_node(graph, number);
    if (always)
      add_state(always, OPEN);
  }
  for_each_row(graph, start_from);
  while (for_each_row(graph, follow))
    ;
}
